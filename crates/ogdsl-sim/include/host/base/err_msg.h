// The vendor's error reports, which aclGetRecentErrMsg() returns to the caller. The emulator captures stderr instead.
#pragma once

#include <cstdio>

#define REPORT_INNER_ERR_MSG(errorCode, format, ...) (void)std::fprintf(stderr, format "\n", ##__VA_ARGS__)
