package read

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/load/walk"
	"github.com/hnskit/hnskit/internal/redact"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// file is one input and what has been read from it so far.
type file struct {
	walk.File
	Document
}

// File reads one file. content is nil if it was not opened.
func File(input walk.File, content io.Reader) *Document {
	f := &file{File: input}
	switch {
	case f.Role == walk.Plugin:
		f.recognise("CNI plugin")
	case f.Role == walk.StoreMarker:
		f.recognise("host-local bookkeeping")
	case content != nil:
		f.read(content)
	}
	if f.Err != nil {
		f.fail("", f.Err)
	}
	if len(f.Problems) > 0 {
		for _, it := range f.Items {
			it.Incomplete()
		}
	}
	return &f.Document
}

func (f *file) recognise(kind block.Kind) {
	if !slices.Contains(f.Kinds, kind) {
		f.Kinds = append(f.Kinds, kind)
	}
}

func (f *file) add(b *block.Block) *Item {
	f.recognise(b.Kind)
	it := &Item{Block: b}
	f.Items = append(f.Items, it)
	return it
}

// fail records that the file could not be read in full.
func (f *file) fail(kind block.Kind, err error) {
	const maxProblems = 20
	if kind != "" {
		f.recognise(kind)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	for _, p := range source.ProblemsOf(err) {
		p.Pos.File = f.Name
		p.Code = cmp.Or(p.Code, source.ErrSyntax)
		p.Message = redact.Line(p.Message)
		if len(f.Problems) < maxProblems {
			f.Problems = append(f.Problems, p)
		}
	}
}

// heldWhole are the roles whose parsers take the whole file, and have the limit that counts.
var heldWhole = []walk.Role{
	walk.Manifest, walk.NetConf, walk.SubnetEnv, walk.CNIFile, walk.Containerd, walk.Reservation, walk.SourceVIP, walk.VIPRequest,
}

func (f *file) read(content io.Reader) {
	limit := int64(walk.SmallFile)
	if slices.Contains(heldWhole, f.Role) {
		limit = 64 << 20
	}
	head := bytes.NewBuffer(make([]byte, 0, min(max(f.Size, 0), walk.SmallFile)+bytes.MinRead))
	switch n, err := head.ReadFrom(io.LimitReader(content, limit+1)); {
	case err != nil:
		f.fail("", err)
	case n <= limit:
		f.readSmall(head.Bytes())
	default:
		f.scan(source.NewReader(io.MultiReader(head, content)), nil, lineBuffer)
	}
}

func (f *file) readSmall(raw []byte) {
	text := source.Text(raw)
	b := &block.Block{Pos: f.Start()}
	switch f.Role {
	case walk.Manifest:
		f.recognise("bundle manifest")
		b = nil
	case walk.NetConf, walk.CNIFile, walk.SourceVIP, walk.VIPRequest:
		b = f.readConfig(f.Role, raw, false)
	case walk.SubnetEnv:
		env, _ := flannelcfg.ParseSubnetEnv(f.Name, raw) // the rules report its faults
		b.Kind, b.OnNode().SubnetEnv = "subnet.env", state.File[flannelcfg.SubnetEnv]{Content: env, Path: f.Disk}
	case walk.Reservation:
		r, _ := cniconf.ParseReservation(f.Name, raw) // its name is an address
		b.Kind, b.OnNode().Stores = "host-local reservation", []*cniconf.Store{{Reservations: []cniconf.Reservation{r}}}
	case walk.Containerd:
		b = f.readContainerd(raw, text)
	default:
		if cniconf.IsRuntimeConfig(text) {
			b = f.readContainerd(raw, text)
		} else if b = f.emptyDump(text); b == nil {
			f.scan(bytes.NewReader(plain(text)), raw, min(len(text)+16, lineBuffer))
		}
	}
	if b != nil {
		f.add(b)
	}
	if f.KeepText && len(f.Kinds) > 0 && len(raw) <= walk.SmallFile {
		f.Text = text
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

func (f *file) readContainerd(raw, text []byte) *block.Block {
	if !bytes.Contains(text, []byte("containerd")) && !strings.Contains(strings.ToLower(f.Path), "containerd") {
		return nil
	}
	const kind = "containerd configuration"
	config, err := cniconf.ParseRuntimeConfig(f.Name, raw)
	if err != nil {
		f.fail(kind, err)
		return nil
	}
	return &block.Block{Kind: kind, Pos: f.Start(), Node: &state.Node{Containerd: config}}
}
