// Corrections to Wine for Go programs. They are part of bcryptprimitives.dll, which every Go program loads at start.

#include <windows.h>
#include <winternl.h>
#include <string.h>

#define FILE_DISPOSITION_INFORMATION_EX_CLASS 64
#define NT_NOT_IMPLEMENTED ((NTSTATUS)0xC0000002)
#define NT_NOT_SUPPORTED ((NTSTATUS)0xC00000BB)

// os.RemoveAll tries the newer way of deleting a file first, and falls back on the older if that is "not supported".
// Wine 8 says "not implemented", which would fail the clean-up of every t.TempDir.
static NTSTATUS NTAPI set_information_file(HANDLE file, IO_STATUS_BLOCK *io, void *info, ULONG size, ULONG class) {
	NTSTATUS status = NtSetInformationFile(file, io, info, size, class);
	if (class == FILE_DISPOSITION_INFORMATION_EX_CLASS && status == NT_NOT_IMPLEMENTED) {
		return NT_NOT_SUPPORTED;
	}
	return status;
}

// Go finds NtSetInformationFile by name, when it first needs it.
static void *WINAPI get_proc_address(HMODULE module, const char *name) {
	BOOL is_ordinal = IS_INTRESOURCE(name);
	if (!is_ordinal && strcmp(name, "NtSetInformationFile") == 0) {
		return set_information_file;
	}
	return GetProcAddress(module, name);
}

static void overwrite(void **slot, void *value) {
	DWORD protection;
	BOOL writable = VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &protection);
	if (writable) {
		*slot = value;
		VirtualProtect(slot, sizeof *slot, protection, &protection);
	}
}

// redirect_import makes the program, but none of its DLLs, call one function in place of another.
static void redirect_import(void *from, void *to) {
	BYTE *image = (BYTE *)GetModuleHandleW(NULL);
	IMAGE_NT_HEADERS *headers = (IMAGE_NT_HEADERS *)(image + ((IMAGE_DOS_HEADER *)image)->e_lfanew);
	DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
	if (imports == 0) {
		return;
	}
	for (IMAGE_IMPORT_DESCRIPTOR *dll = (IMAGE_IMPORT_DESCRIPTOR *)(image + imports); dll->Name; dll++) {
		for (void **slot = (void **)(image + dll->FirstThunk); *slot; slot++) {
			if (*slot == from) {
				overwrite(slot, to);
			}
		}
	}
}

// Wine ends a program that does not handle Ctrl-C with status 0, so an interrupted test would pass.
// Go's own handler is added later than this one, and so is asked first.
static BOOL WINAPI exit_interrupted(DWORD event) {
	(void)event;
	ExitProcess(130); // as a shell reports SIGINT
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
	(void)reserved;
	if (reason != DLL_PROCESS_ATTACH) {
		return TRUE;
	}
	// The program is about to hold pointers into this DLL, which must therefore stay loaded.
	HMODULE pinned;
	GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (PCWSTR)self, &pinned);
	redirect_import(GetProcAddress, get_proc_address);
	SetConsoleCtrlHandler(exit_interrupted, TRUE);
	return TRUE;
}
