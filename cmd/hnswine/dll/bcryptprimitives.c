// Go's runtime does not start without ProcessPrng, which Wine 8 lacks.

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T size) {
	while (size > 0) {
		ULONG part = min(size, MAXLONG);
		BOOL filled = RtlGenRandom(buffer, part);
		if (!filled) {
			return FALSE;
		}
		buffer += part;
		size -= part;
	}
	return TRUE;
}
