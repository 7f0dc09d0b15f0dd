/* releases.h: the releases of .NET that aotsym must tell apart, by their major version. */
#pragma once

enum {
    /* The build warns of a later one. docs/new-dotnet.md has the steps for raising this. */
    CLR_NEWEST_TESTED = 11,
    /* From this one on, the frames of a logged stack trace have no offsets. */
    CLR_FIRST_WITHOUT_OFFSETS = 11,
};
