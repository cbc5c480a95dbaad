// The client of hnstest.Serve. Each call has a connection of its own. A request is four strings; a reply is an
// HRESULT, the output and the error record. A string is a 32-bit count of bytes, then UTF-16, all little-endian.

#include "wire.h"

#include <limits.h>
#include <wchar.h>

// What Windows answers while its Host Network Service is stopped.
#define NOT_STARTED HRESULT_FROM_WIN32(ERROR_SERVICE_NOT_ACTIVE)

// hnstest.Serve looks for this name to be sure that calls cannot reach a real HNS.
EXPORT void WINAPI HnskitStandIn(void) {}

// server_port returns 0 if there is none. It asks every time, because each test has its own server.
static USHORT server_port(void) {
	WCHAR value[1024];
	DWORD length = GetEnvironmentVariableW(L"HNSKIT_HNS", value, ARRAYSIZE(value));
	if (length == 0 || length >= ARRAYSIZE(value)) {
		return 0;
	}
	unsigned long port = wcstoul(value, NULL, 10);
	return port <= USHRT_MAX ? port : 0;
}

static SOCKET dial(USHORT port) {
	SOCKET server = WSASocketW(AF_INET, SOCK_STREAM, IPPROTO_TCP, NULL, 0, WSA_FLAG_NO_HANDLE_INHERIT);
	if (server == INVALID_SOCKET) {
		return INVALID_SOCKET;
	}
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int result = connect(server, (struct sockaddr *)&address, sizeof address);
	if (result != 0) {
		closesocket(server);
		return INVALID_SOCKET;
	}
	// A request is several small writes, which must not wait for one another's acknowledgement.
	BOOL on = TRUE;
	setsockopt(server, IPPROTO_TCP, TCP_NODELAY, (const char *)&on, sizeof on);
	return server;
}

static BOOL send_bytes(SOCKET server, const void *buffer, UINT32 size) {
	for (UINT32 done = 0; done < size;) {
		int sent = send(server, (const char *)buffer + done, size - done, 0);
		if (sent <= 0) {
			return FALSE;
		}
		done += sent;
	}
	return TRUE;
}

static BOOL receive_bytes(SOCKET server, void *buffer, UINT32 size) {
	for (UINT32 done = 0; done < size;) {
		int received = recv(server, (char *)buffer + done, size - done, 0);
		if (received <= 0) {
			return FALSE;
		}
		done += received;
	}
	return TRUE;
}

static BOOL send_string(SOCKET server, PCWSTR text) {
	UINT32 size = text ? wcslen(text) * sizeof(WCHAR) : 0;
	return send_bytes(server, &size, sizeof size) && send_bytes(server, text, size);
}

// receive_string leaves *text for the caller to free, even when it fails.
static BOOL receive_string(SOCKET server, PWSTR *text) {
	UINT32 size;
	BOOL received = receive_bytes(server, &size, sizeof size);
	if (!received || size > INT_MAX || size % sizeof(WCHAR) != 0) {
		return FALSE;
	}
	*text = CoTaskMemAlloc(size + sizeof(WCHAR));
	if (!*text) {
		return FALSE;
	}
	(*text)[size / sizeof(WCHAR)] = L'\0';
	return receive_bytes(server, *text, size);
}

struct reply {
	HRESULT status;
	PWSTR output;
	PWSTR record;
};

// exchange reports whether a whole reply came.
static BOOL exchange(PCWSTR request[4], struct reply *reply) {
	USHORT port = server_port();
	if (port == 0) {
		return FALSE;
	}
	WSADATA winsock;
	int failure = WSAStartup(MAKEWORD(2, 2), &winsock);
	if (failure) {
		return FALSE;
	}
	SOCKET server = dial(port);
	BOOL ok = server != INVALID_SOCKET;
	for (int i = 0; ok && i < 4; i++) {
		ok = send_string(server, request[i]);
	}
	ok = ok && receive_bytes(server, &reply->status, sizeof reply->status);
	ok = ok && receive_string(server, &reply->output);
	ok = ok && receive_string(server, &reply->record);
	if (server != INVALID_SOCKET) {
		closesocket(server);
	}
	WSACleanup();
	return ok;
}

// hand_over gives text to the caller if it is meant to have it and has asked for it, and otherwise frees it.
static void hand_over(PWSTR text, BOOL meant, PWSTR *destination) {
	if (!meant || !destination) {
		CoTaskMemFree(text);
		text = NULL;
	}
	if (destination) {
		*destination = text;
	}
}

HRESULT forward(PCWSTR function, PCWSTR first, PCWSTR second, PCWSTR document, PWSTR *output, PWSTR *record) {
	PCWSTR request[] = {function, first, second, document};
	struct reply reply = {0};
	BOOL answered = exchange(request, &reply);
	HRESULT status = answered ? reply.status : NOT_STARTED;
	hand_over(reply.output, SUCCEEDED(status), output);
	hand_over(reply.record, answered && reply.record[0] != L'\0', record);
	return status;
}
