/* step.h - the result of one step of a state machine. No step waits for another rank. */
#ifndef ADIO_STEP_H
#define ADIO_STEP_H

enum step { STEP_BLOCKED, STEP_PROGRESSED, STEP_DONE };

#endif
