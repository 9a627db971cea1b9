package runner

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rouse/rouse/internal/rules/prompt"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// An Image is a file that a model can be shown.
type Image struct {
	MediaType string
	Data      []byte
}

// Base64 returns the image as the protocols carry it.
func (i Image) Base64() string { return base64.StdEncoding.EncodeToString(i.Data) }

// sniffLength is how many bytes [http.DetectContentType] looks at.
const sniffLength = 512

// imageTypes are those that every provider takes.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// Images returns the first of a turn's files that are images, going by their content, of
// at most budget bytes together. The agent finds the others by their paths, as it does any file.
func Images(ctx context.Context, turn wake.Turn, budget int64) (images []Image) {
	for _, f := range turn.Files {
		if f.Size > budget || len(images) == wake.MaxFiles {
			continue
		}
		if _, mediaType := readStart(ctx, f, sniffLength); !slices.Contains(imageTypes, mediaType) {
			continue // without reading all of it
		}
		if data, mediaType := readStart(ctx, f, int(f.Size)); slices.Contains(imageTypes, mediaType) && int64(len(data)) == f.Size {
			images, budget = append(images, Image{mediaType, data}), budget-f.Size
		}
	}
	return images
}

// MaxTexts is the most bytes of files that go into one prompt.
const MaxTexts = 64 << 10

// Texts returns what to add to the prompt of an agent that has no tool to open files: up to budget
// bytes of the text files, fenced, and a count of the files left out. It skips images; see [Images].
func Texts(ctx context.Context, files []wake.File, budget int) string {
	var added strings.Builder
	unread := 0
	for _, f := range files {
		start, mediaType := readStart(ctx, f, max(budget, sniffLength))
		switch {
		case slices.Contains(imageTypes, mediaType):
		case !strings.HasPrefix(mediaType, "text/") || budget <= 0:
			unread++
		default:
			decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), start) // it replaces what it cannot decode
			text, intro := words.Valid(string(decoded)), "This is the path of one of the files, and then its text."
			if len(text) > budget || int64(len(start)) < f.Size {
				text, intro = words.Prefix(text, budget), "This is the path of one of the files, and then only the start of its text: it is too long to show."
			}
			budget -= len(text)
			added.WriteString("\n\n" + prompt.Outside(intro, cmp.Or(f.Path, f.Name)+"\n"+text))
		}
	}
	if unread > 0 {
		fmt.Fprintf(&added, "\n\nYou have no tool that opens files, so you cannot read %d of those that came.", unread)
	}
	return added.String()
}

// readStart returns up to limit bytes of a file, and the type that they show. One that cannot be read has none.
func readStart(ctx context.Context, f wake.File, limit int) (start []byte, mediaType string) {
	content, err := f.Open(ctx)
	if err != nil {
		return nil, ""
	}
	defer content.Close()
	if start, err = io.ReadAll(io.LimitReader(content, int64(limit))); err != nil {
		return nil, ""
	}
	return start, http.DetectContentType(start)
}
