// Appended to a host file's preprocessed text. The version makes the compiler part of the cache key.
extern const char ogdsl_sim_compiler[] = __VERSION__;
