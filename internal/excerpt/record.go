package excerpt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/hnskit/hnskit/internal/logscan"
)

// record is one entry of a klog or logrus log.
type record struct {
	header, message string
	// level is klog's letter, or 0 if the entry gives none.
	level byte
}

// maxPrefix is how much a service's wrapper may put before a header.
const maxPrefix = 64

func readRecord(line string) (record, bool) {
	text := []byte(line)
	if logscan.IsJSONRecord(text) {
		return readJSONRecord(text), true
	}
	h, ok := logscan.ReadHeader(text)
	if !ok {
		at := logscan.FindHeader(text, maxPrefix)
		if at < 0 {
			return record{}, false
		}
		line = line[at:]
		h, _ = logscan.ReadHeader(text[at:])
	}
	if h.Level != 0 {
		return record{header: line[:h.Length], message: line[h.Length:], level: h.Level}, true
	}
	message := strings.TrimPrefix(line[h.Length:], `" `)
	return record{header: line[:h.Length] + `" `, message: message, level: logrusLevel(message)}, true
}

func logrusLevel(message string) byte {
	_, level, _ := strings.Cut(message[:min(len(message), maxPrefix)], "level=")
	level, _, _ = strings.Cut(level, " ")
	switch level {
	case "trace", "debug", "info":
		return 'I'
	case "warning", "error":
		return 'E'
	case "fatal", "panic":
		return 'F'
	}
	return 0
}

// readJSONRecord rewrites a record as logrus's text, without its arrays and objects.
func readJSONRecord(line []byte) record {
	var members map[string]any
	if json.Unmarshal(line, &members) != nil {
		return record{level: 'I'}
	}
	stamp, _ := members["time"].(string)
	if ms, ok := members["ts"].(float64); ok {
		stamp = time.UnixMilli(int64(ms)).UTC().Format(time.RFC3339)
	}
	level, ok := members["level"].(string)
	if _, isVerbose := members["v"]; !ok && isVerbose { // klog gives only errors no verbosity
		level = "info"
	} else if !ok {
		level = "error"
	}
	message := "level=" + level
	for _, name := range append([]string{"msg", "err"}, slices.Sorted(maps.Keys(members))...) {
		switch value := members[name].(type) {
		case string:
			if name != "time" && name != "level" {
				message += fmt.Sprintf(" %s=%q", name, value)
			}
		case float64:
			message += fmt.Sprintf(" %s=%v", name, value)
		}
		delete(members, name)
	}
	return record{header: fmt.Sprintf("time=%q ", stamp), message: message, level: logrusLevel(message)}
}

// isFatal also knows the last words of a Kubernetes program, which are only an error.
func (r record) isFatal() bool {
	return r.level == 'F' || r.level == 'E' && strings.HasPrefix(r.message, `"command failed"`)
}

// failureWord finds the failures in an event log, whose entries have no level in their text.
var failureWord = lazy(`(?i)fail|error|exited|unable`)

func (r record) isFailure() bool {
	if r.level == 0 {
		return failureWord().MatchString(r.message)
	}
	return r.level != 'I'
}

func (r record) isKlog() bool { return r.header != "" && !strings.HasPrefix(r.header, "time=") }

// process returns the ID in klog's header, or "".
func (r record) process() string {
	if !r.isKlog() {
		return ""
	}
	_, rest, _ := strings.Cut(r.header[len("I0102 "):], " ")
	id, _, _ := strings.Cut(strings.TrimLeft(rest, " "), " ")
	return id
}

// standIn returns a line with the record's time and process, and nothing that it said.
func (r record) standIn() string {
	if r.isKlog() {
		return "I" + r.header[1:] + leftOut
	}
	return r.header + leftOut
}
