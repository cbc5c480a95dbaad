#ifndef HNSKIT_WIRE_H
#define HNSKIT_WIRE_H

#include <winsock2.h>
#include <windows.h>
#include <objbase.h>

#define EXPORT __declspec(dllexport)

// forward makes one call to the server that HNSKIT_HNS names, and returns its HRESULT.
//
// *output is set if the call succeeded, and *record if the server sent an error record; otherwise they are NULL.
// The caller frees both with CoTaskMemFree. Any argument may be NULL.
HRESULT forward(PCWSTR function, PCWSTR first, PCWSTR second, PCWSTR document, PWSTR *output, PWSTR *record);

#endif
