// The vendor's host log. The emulator captures both standard streams.
#pragma once

#include <cstdio>

#define OGDSL_SIM_LOG(level, format, ...) std::fprintf(stderr, "[" level "] " format "\n", ##__VA_ARGS__)
#define ASC_CPU_LOG_ERROR(...) OGDSL_SIM_LOG("ERROR", __VA_ARGS__)
#define ASC_CPU_LOG_WARNING(...) OGDSL_SIM_LOG("WARNING", __VA_ARGS__)
#define ASC_CPU_LOG_INFO(...) OGDSL_SIM_LOG("INFO", __VA_ARGS__)
#define ASC_CPU_LOG_DEBUG(...) OGDSL_SIM_LOG("DEBUG", __VA_ARGS__)
