// The HNS v1 API.

#include "wire.h"

EXPORT HRESULT WINAPI HNSCall(PCWSTR method, PCWSTR path, PCWSTR body, PWSTR *response) {
	return forward(L"HNSCall", method, path, body, response, NULL);
}
