package load

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/bundle"
	"github.com/hnskit/hnskit/internal/redact"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// file is one input and what was read from it.
type file struct {
	entry
	place
	// name is the file's name in positions.
	name string
	// captured is when the file was collected, or zero.
	captured time.Time

	items    []*item
	kinds    []string
	problems source.Problems
	manifest *bundle.Manifest
	// pasted files mix their blocks with prose or with several commands.
	pasted   bool
	passages []int
	text     []byte
}

// item is a block and where it stood.
type item struct {
	*block.Block
	file *file
	// voice tells apart the people who write in one thread.
	voice voice
	// passage counts the stretches of prose before the block.
	passage int
	// session is the machine that a remote PowerShell prompt names.
	session string
	setting
}

func (l *loaded) newFile(e entry) *file {
	f := &file{entry: e, place: l.locate(e.path), name: path.Join(l.Prefix, e.path)}
	if e.dir {
		f.role = anything
	} else if l.FS == nil && e.path == l.Name && f.role == unrelated {
		f.role = anything // the user named this very file
	}
	return f
}

func (f *file) start() source.Pos { return source.Pos{File: f.name, Line: 1} }

func (f *file) recognise(kind string) {
	if !slices.Contains(f.kinds, kind) {
		f.kinds = append(f.kinds, kind)
	}
}

func (f *file) add(b *block.Block) *item {
	f.recognise(b.Kind)
	it := &item{Block: b, file: f}
	f.items = append(f.items, it)
	return it
}

// fail records that the file could not be read in full.
func (f *file) fail(kind string, err error) {
	if kind != "" {
		f.recognise(kind)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	for _, p := range source.ProblemsOf(err) {
		p.Pos.File, p.Code, p.Message = f.name, cmp.Or(p.Code, source.ErrSyntax), redact.Line(p.Message)
		if len(f.problems) < 20 {
			f.problems = append(f.problems, p)
		}
	}
}

func (f *file) read(m *meter) {
	if kind, named := map[role]string{pluginFile: "CNI plugin", storeMarker: "host-local bookkeeping"}[f.role]; named {
		f.recognise(kind) // its name is all that counts
	}
	if f.role == unrelated || len(f.kinds) > 0 {
		return
	}
	if f.err != nil || f.open == nil {
		if f.err != nil && (f.role != anything || errors.Is(f.err, fs.ErrPermission)) {
			f.fail("", f.err)
		}
		return
	}
	if f.size > maxFileSize {
		f.fail("", errTooLarge())
		return
	}
	r, err := f.open()
	if err != nil {
		f.fail("", err)
		return
	}
	defer r.Close()
	in := &metered{r: r, m: m}
	limit := int64(smallFile)
	if f.role >= manifestFile && f.role <= vipRequestFile {
		limit = 64 << 20 // their parsers have the limit that counts
	}
	head := bytes.NewBuffer(make([]byte, 0, min(max(f.size, 0), smallFile)+bytes.MinRead))
	switch n, err := head.ReadFrom(io.LimitReader(in, limit+1)); {
	case err != nil:
		f.fail("", err)
	case n <= limit:
		f.readSmall(head.Bytes())
	default:
		f.scan(source.NewReader(io.MultiReader(head, in)), nil, lineBuffer)
	}
	if len(f.problems) > 0 {
		f.distrust()
	}
}

// distrust withdraws every claim of the file to be complete.
func (f *file) distrust() {
	for _, it := range f.items {
		it.Incomplete()
	}
}

func (f *file) readSmall(raw []byte) {
	text := source.Text(raw)
	b := &block.Block{Pos: f.start()}
	switch f.role {
	case manifestFile:
		f.readManifest(text)
		b = nil
	case netConfFile, cniFile, vipFile, vipRequestFile:
		b = f.readConfig(f.role, raw, false)
	case subnetEnvFile:
		env, _ := flannelcfg.ParseSubnetEnv(f.name, raw) // the rules report its faults
		b.Kind, b.OnNode().SubnetEnv = "subnet.env", state.File[flannelcfg.SubnetEnv]{Content: env, Path: f.disk}
	case reservationFile:
		r, _ := cniconf.ParseReservation(f.name, raw) // its name is an address
		b.Kind, b.OnNode().Stores = "host-local reservation", []*cniconf.Store{{Reservations: []cniconf.Reservation{r}}}
	case containerdFile:
		b = f.readContainerd(raw, text)
	default:
		if b = f.emptyDump(text); b == nil {
			f.scan(bytes.NewReader(plain(text)), raw, min(len(text)+16, lineBuffer))
		}
	}
	if b != nil {
		f.add(b)
	}
	if f.keep && len(f.kinds) > 0 {
		f.text = text
	}
}

// plain undoes what web pages and editors do to spaces and line ends, and removes a stray NUL.
func plain(text []byte) []byte {
	swap := func(old, with string) {
		if bytes.Contains(text, []byte(old)) {
			text = bytes.ReplaceAll(text, []byte(old), []byte(with))
		}
	}
	swap("\u00a0", " ")
	if !bytes.Contains(text, []byte("\n")) {
		swap("\r", "\n")
	}
	if bytes.Count(text, []byte{0}) < len(text)/100 {
		swap("\x00", "")
	}
	return text
}

func (f *file) readManifest(text []byte) {
	if !bytes.Contains(text, []byte(bundle.Format)) && (f.path != bundle.ManifestName || bytes.HasSuffix(bytes.TrimSpace(text), []byte("}"))) {
		return // some other manifest.json
	}
	var err error
	if f.manifest, err = bundle.Parse(text); err != nil {
		f.fail("", err)
	}
	f.recognise("bundle manifest")
}

func (f *file) readContainerd(raw, text []byte) *block.Block {
	if !bytes.Contains(text, []byte("containerd")) && !strings.Contains(strings.ToLower(f.path), "containerd") {
		return nil
	}
	const kind = "containerd configuration"
	config, err := cniconf.ParseRuntimeConfig(f.name, raw)
	if err != nil {
		f.fail(kind, err)
		return nil
	}
	if f.os == source.Linux && !bytes.Contains(text, []byte("conf_dir")) || strings.HasPrefix(string(f.disk), "etc/containerd") && f.os == "" {
		return nil // the parser's defaults are those of Windows
	}
	return &block.Block{Kind: kind, Pos: f.start(), Node: &state.Node{Containerd: config}}
}

func (f *file) input() state.Input {
	in := state.Input{File: f.name, Kinds: append([]string{}, f.kinds...), Passages: f.passages}
	if len(f.problems) > 0 {
		in.Problem = f.problems[0].Error()
	}
	if text := f.text; text != nil {
		lines := sync.OnceValue(func() [][]byte { return bytes.Split(text, []byte("\n")) })
		in.Excerpt = func(line int) string {
			if line < 1 || line > len(lines()) {
				return ""
			}
			return excerpt(lines()[line-1])
		}
	}
	return in
}

// excerpt returns a line for a report. A long line of JSON is left out, since it
// holds far more than the value that is cited.
func excerpt(line []byte) string {
	const limit = 300
	line = bytes.TrimSpace(line)
	isJSON := len(line) > 0 && bytes.ContainsAny(line[:1], `{["`)
	if isJSON && len(line) > limit || len(line) < 3 {
		return ""
	}
	return redact.Shorten(redact.Line(strings.Join(strings.Fields(string(line[:min(len(line), 4<<10)])), " ")), limit)
}
