/*
 * sanitizer.c - let an application that is built with AddressSanitizer start under a preloaded
 * Brio.
 *
 * GCC's runtime exits unless it is the first library, because an earlier one could replace its
 * interceptors. Brio's wrappers forward every call to the next definition, so the check is moot.
 */

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's hook
__attribute__((no_sanitize_address)) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
