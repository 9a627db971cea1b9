package inbox_test

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/wake"
)

var fileNames = map[string]string{
	"Q3 report (final).pdf":            "Q3 report (final).pdf",
	"Büro 写真.jpg":                      "Büro 写真.jpg",
	"../../etc/passwd":                 "passwd",
	`C:\Users\me\a.txt`:                "a.txt",
	"..":                               "file",
	"dir/":                             "file",
	".bashrc":                          "_.bashrc",
	" -rf":                             "_-rf",
	"a\r\nb\x00\x1b[2J\xff":            "a  b\uFFFD_[2J\uFFFD",
	"photo\u202egpj.exe":               "photo_gpj.exe",
	"$(id)`id`';x.png":                 "_(id)_id___x.png",
	strings.Repeat("é", 300) + ".jpeg": strings.Repeat("é", 97) + ".jpeg",
}

func TestAFilesNameIsMadeSafe(t *testing.T) {
	for given, want := range fileNames {
		if got := inbox.FileName(given); got != want {
			t.Errorf("%q became %q, want %q", given, got, want)
		}
	}
}

func FuzzAFilesNameStaysInItsFolder(f *testing.F) {
	for given := range fileNames {
		f.Add(given)
	}
	f.Fuzz(func(t *testing.T, given string) {
		name := inbox.FileName(given)
		if !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\`") || name[0] == '.' || len(name) > 200 ||
			!utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || inbox.FileName(name) != name {
			t.Errorf("%q became %q", given, name)
		}
	})
}

func TestGuestsAreBoundedByTheSizeAndTheNumberOfTheirFiles(t *testing.T) {
	if inbox.CheckGuestRoom(30, 30*wake.MaxFileSize) != nil || inbox.CheckGuestRoom(40, 40*wake.MaxFileSize) == nil || inbox.CheckGuestRoom(20_000, 0) == nil {
		t.Error("want room after 30 of the largest files, and none after 40 of those or 20,000 empty ones")
	}
}
