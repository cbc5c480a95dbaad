// The HNS v2 API. A handle is a string that holds the object's ID, so the server keeps no handles.

#include "wire.h"

// forward_guid is forward for the calls that name their object by a GUID.
static HRESULT forward_guid(PCWSTR function, const GUID *id, PCWSTR parent, PCWSTR settings, PWSTR *handle,
                            PWSTR *record) {
	WCHAR text[sizeof "{00000000-0000-0000-0000-000000000000}"] = L"";
	if (id) {
		StringFromGUID2(id, text, ARRAYSIZE(text));
	}
	return forward(function, text, parent, settings, handle, record);
}

// Every kind of object has these six functions.
#define COMMON_FUNCTIONS(Kind)                                                                                  \
	EXPORT HRESULT WINAPI HcnEnumerate##Kind##s(PCWSTR query, PWSTR *ids, PWSTR *record) {                      \
		return forward(L"HcnEnumerate" #Kind "s", NULL, NULL, query, ids, record);                              \
	}                                                                                                           \
	EXPORT HRESULT WINAPI HcnOpen##Kind(const GUID *id, PWSTR *handle, PWSTR *record) {                         \
		return forward_guid(L"HcnOpen" #Kind, id, NULL, NULL, handle, record);                                  \
	}                                                                                                           \
	EXPORT HRESULT WINAPI HcnModify##Kind(PCWSTR handle, PCWSTR settings, PWSTR *record) {                      \
		return forward(L"HcnModify" #Kind, handle, NULL, settings, NULL, record);                               \
	}                                                                                                           \
	EXPORT HRESULT WINAPI HcnQuery##Kind##Properties(PCWSTR handle, PCWSTR query, PWSTR *out, PWSTR *record) {  \
		return forward(L"HcnQuery" #Kind "Properties", handle, NULL, query, out, record);                       \
	}                                                                                                           \
	EXPORT HRESULT WINAPI HcnDelete##Kind(const GUID *id, PWSTR *record) {                                      \
		return forward_guid(L"HcnDelete" #Kind, id, NULL, NULL, NULL, record);                                  \
	}                                                                                                           \
	EXPORT HRESULT WINAPI HcnClose##Kind(PWSTR handle) {                                                        \
		CoTaskMemFree(handle);                                                                                  \
		return S_OK;                                                                                            \
	}

#define CREATE_FUNCTION(Kind)                                                                                   \
	EXPORT HRESULT WINAPI HcnCreate##Kind(const GUID *id, PCWSTR settings, PWSTR *handle, PWSTR *record) {      \
		return forward_guid(L"HcnCreate" #Kind, id, NULL, settings, handle, record);                            \
	}

COMMON_FUNCTIONS(Network)
COMMON_FUNCTIONS(Endpoint)
COMMON_FUNCTIONS(Namespace)
COMMON_FUNCTIONS(LoadBalancer)
COMMON_FUNCTIONS(SdnRoute)

CREATE_FUNCTION(Network)
CREATE_FUNCTION(Namespace)
CREATE_FUNCTION(LoadBalancer)
CREATE_FUNCTION(SdnRoute)

// Only an endpoint is created within another object.
EXPORT HRESULT WINAPI HcnCreateEndpoint(PCWSTR network, const GUID *id, PCWSTR settings, PWSTR *handle, PWSTR *record) {
	return forward_guid(L"HcnCreateEndpoint", id, network, settings, handle, record);
}
