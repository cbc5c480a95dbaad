package collect

import (
	"math"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/sys/windows"
)

// oemCodePage stands for the system's default, which a new console has.
const oemCodePage = 1

// consoleText returns a program's output as UTF-8. Windows' own, such as netsh, write in the console's code page.
func consoleText(output []byte) []byte {
	if utf8.Valid(output) {
		return output
	}
	codePage, err := windows.GetConsoleOutputCP()
	if err != nil { // there is no console, so the program got a new one
		codePage = oemCodePage
	}
	return decodeCodePage(codePage, output)
}

// decodeCodePage returns the text as it is if Windows cannot decode it.
func decodeCodePage(codePage uint32, text []byte) []byte {
	size := len(text)
	if size == 0 || size > math.MaxInt32 {
		return text
	}
	wide := make([]uint16, size) // no byte gives more than one unit
	n, err := windows.MultiByteToWideChar(codePage, 0, &text[0], int32(size), &wide[0], int32(size))
	if err != nil {
		return text
	}
	return []byte(string(utf16.Decode(wide[:n])))
}
