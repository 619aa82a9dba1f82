// The vendor's interface to its log files. The emulator has no log files, so it checks the format and drops the record.
#pragma once

#include <cstdint>

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3

enum { DLOG_TYPE_DEBUG = 0 };
enum { OP = 63 };

extern "C" __attribute__((weak, format(printf, 4, 5))) int32_t AlogRecord(uint32_t, uint32_t, int32_t, const char*, ...)
{
    return 0;
}
