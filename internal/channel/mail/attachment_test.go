package mail

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/mailserver"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

const binary = "\x89PNG\r\n\x00\xff\n"

var withAttachments = multipart("mixed",
	multipart("related", "Content-Type: text/html\n\nSee these.", "Content-Type: image/gif\nContent-ID: <logo>\n\nlogo"),
	"Content-Type: image/png\nContent-Disposition: attachment; filename*=UTF-8''B%C3%BCro.png\nContent-Transfer-Encoding: base64\n\n"+
		base64.StdEncoding.EncodeToString([]byte(binary)),
	"Content-Type: text/csv; charset=iso-8859-1; name=a.csv\nContent-Transfer-Encoding: quoted-printable\n\nGr=FC=\nn",
	"Content-Type: application/pgp-signature\n\nsignature",
	"Content-Type: application/pdf; name=bad.pdf\nContent-Transfer-Encoding: base64\n\n*not base64*",
)

func TestAttachmentsBecomeFilesWithTheirOwnBytes(t *testing.T) {
	a := read(t, vouched(withAttachments))
	expect.Equal(t, "the text", a.Message.Body+"|"+a.Message.Enclosed, "See these.|Attachment (not read): unnamed (application/pgp-signature)")
	for range 2 {
		var got []string
		for _, f := range a.Files {
			data, err := io.ReadAll(must.Get(f.Open(t.Context())))
			if said, ok := errors.AsType[*wake.DeliveryError](err); ok && said.Permanent {
				data = []byte("damaged")
			}
			got = append(got, f.Name+"="+string(data))
		}
		expect.Equal(t, "the files", got, []string{"Büro.png=" + binary, "a.csv=Gr\xfcn", "bad.pdf=damaged", "unnamed.gif=logo"})
	}
}

func TestAMailThatAnyoneMayHaveSentOnBringsNoFiles(t *testing.T) {
	a := read(t, strings.Replace(vouched(withAttachments), mailserver.Address, "al@example.net", 1))
	if a.Message.Trust != wake.Public || a.Files != nil {
		t.Errorf("got %+v", a)
	}
	expect.Text(t, a.Message.Enclosed, "Attachment (not read): Büro.png (image/png)")
}

func fileOf(name, content string, after error) wake.File {
	return wake.File{Name: name, Size: int64(len(content)), Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(strings.NewReader(content), iotest.ErrReader(after))), nil
	}}
}

func TestAnAnswersFilesAreAttachedAsFarAsTheServerTakesThem(t *testing.T) {
	s := mailserver.Memory(t, mailserver.Options{MaxMail: 1 << 20})
	post := func(files ...wake.File) error {
		return open(t, config(s)).DeliverFiles(t.Context(), anAnswer(), files)
	}
	must.Do(t, post(fileOf("large.zip", strings.Repeat("x", 800<<10), io.EOF), fileOf("Büro.png", binary, io.EOF), fileOf("a.txt", "Gr\xfcn\n", io.EOF)))
	sent := s.Await()
	expect.Equal(t, "the files", sent.Files, map[string]string{"Büro.png": binary, "a.txt": "Gr\xfcn\n"})
	expect.Text(t, sent.Text, "A **joke**.", "takes no mail of more than 1 MiB: `large.zip`")

	must.Do(t, post(fileOf("setup.exe", "MZ", io.EOF)))
	expect.Text(t, s.Await().Text, "A **joke**.", "refused a mail that had files: `setup.exe`")

	err := post(fileOf("a.txt", "half", errors.New("the store is down")))
	if said, _ := errors.AsType[*wake.DeliveryError](err); said == nil || said.Permanent || s.Unread() > 0 {
		t.Errorf("a file that broke off gave %v, and %d mails", err, s.Unread())
	}
}
