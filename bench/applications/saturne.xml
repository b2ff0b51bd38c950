<?xml version="1.0" encoding="utf-8"?>
<Code_Saturne_GUI case="cube" study="cube" version="2.0">
  <analysis_control>
    <output>
      <writer id="-1" label="results">
        <directory name="postprocessing"/>
        <format name="ensight" options="binary"/>
        <frequency period="time_step">1</frequency>
        <time_dependency choice="fixed_mesh"/>
      </writer>
      <mesh id="-1" label="Fluid domain" type="cells">
        <all_variables status="on"/>
        <location>all[]</location>
        <writer id="-1"/>
      </mesh>
    </output>
    <time_parameters>
      <iterations>10</iterations>
      <time_passing>0</time_passing>
      <time_step_ref>0.1</time_step_ref>
    </time_parameters>
  </analysis_control>
  <boundary_conditions>
    <boundary label="lid" name="1" nature="wall">z > 0.999</boundary>
    <boundary label="walls" name="2" nature="wall">not (z > 0.999)</boundary>
    <wall label="lid" field_id="none">
      <velocity_pressure choice="on">
        <dirichlet name="velocity" component="0">1</dirichlet>
        <dirichlet name="velocity" component="1">0</dirichlet>
        <dirichlet name="velocity" component="2">0</dirichlet>
      </velocity_pressure>
    </wall>
    <wall label="walls" field_id="none">
      <velocity_pressure choice="off"/>
    </wall>
  </boundary_conditions>
  <calculation_management>
    <start_restart>
      <restart_rescue>5</restart_rescue>
    </start_restart>
  </calculation_management>
  <solution_domain>
    <volumic_conditions>
      <zone id="1" label="all_cells" initialization="on">all[]</zone>
    </volumic_conditions>
  </solution_domain>
  <thermophysical_models>
    <turbulence model="off"/>
    <thermal_scalar model="off"/>
  </thermophysical_models>
</Code_Saturne_GUI>
