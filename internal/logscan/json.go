package logscan

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// IsJSONRecord reports whether a line is one record of klog's or logrus's JSON format.
func IsJSONRecord(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"`)) && bytes.Contains(line, []byte(`"msg":"`)) &&
		(bytes.HasPrefix(line, []byte(`{"ts":`)) || bytes.Contains(line, []byte(`"level":"`)))
}

// JSONRecord reads such a record as if it were in klog's structured text format.
func (s *Scanner) JSONRecord(number int, line []byte) {
	var fields map[string]any
	if s.candidates = anchors().candidates(s.candidates[:0], line); len(s.candidates) == 0 || json.Unmarshal(line, &fields) != nil {
		return
	}
	stamp, _ := fields["time"].(string)
	at, _ := time.Parse(time.RFC3339, stamp) // klog has ts instead
	if ms, ok := fields["ts"].(float64); ok {
		at = time.UnixMilli(int64(ms)).UTC()
	}
	text := fmt.Appendf(nil, "%q", fields["msg"])
	for _, key := range append([]string{"err"}, slices.Sorted(maps.Keys(fields))...) {
		switch value := fields[key].(type) {
		case string:
			if !slices.Contains([]string{"msg", "time", "level", "caller"}, key) {
				text = fmt.Appendf(text, " %s=%q", key, value)
			}
		case float64:
			if key != "ts" && key != "v" {
				text = fmt.Appendf(text, " %s=%v", key, value)
			}
		}
		delete(fields, key)
	}
	s.Message(number, string(text), at)
}
