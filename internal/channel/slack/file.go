package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/wake"
)

// upload streams a file to Slack and shares it. Slack makes its message later, so the post goes by the file's id.
func (b *bot) upload(ctx context.Context, conversation, thread string, f wake.File) ([]string, error) {
	var slot struct {
		URL string `json:"upload_url"`
		ID  string `json:"file_id"`
	}
	if err := b.call(ctx, "files.getUploadURLExternal", params{"filename": f.Name, "length": strconv.FormatInt(f.Size, 10)}, &slot); err != nil {
		return nil, err
	}
	if err := b.stream(ctx, slot.URL, f); err != nil {
		return nil, err
	}
	share := params{"files": encode([]object{{"id": slot.ID, "title": f.Name}}), "channel_id": conversation, "thread_ts": thread}
	if err := b.call(ctx, "files.completeUploadExternal", share, nil); err != nil {
		return nil, err
	}
	return []string{slot.ID}, nil
}

func (b *bot) stream(ctx context.Context, target string, f wake.File) error {
	content, err := f.Open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	resp, err := b.client.Do(ctx, chat.Request{
		Method: http.MethodPost, URL: target, Header: http.Header{"Content-Type": {"application/octet-stream"}}, Body: io.NopCloser(content), Length: f.Size,
	})
	if err == nil && resp.Status != http.StatusOK {
		err = fmt.Errorf("the upload to Slack failed with HTTP %d", resp.Status)
	}
	return err
}

// A sharedFile is a file of a message. In a channel that two workspaces share, it may have only its ID.
type sharedFile struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Type     string `json:"mimetype"`
	URL      string `json:"url_private"`
	External bool   `json:"is_external"` // it is a link to another service
}

// file returns a shared file as one that is downloaded when it is opened.
func (b *bot) file(f sharedFile) wake.File {
	return wake.File{Name: cmp.Or(f.Name, "file"), Size: f.Size, Open: func(ctx context.Context) (io.ReadCloser, error) { return b.download(ctx, f) }}
}

func (b *bot) download(ctx context.Context, f sharedFile) (io.ReadCloser, error) {
	if f.URL == "" {
		found := struct {
			File *sharedFile `json:"file"`
		}{&f}
		if err := b.call(ctx, "files.info", params{"file": f.ID}, &found); err != nil {
			return nil, err
		}
	}
	if u, err := url.Parse(f.URL); err != nil || !b.isSlacksFile(u) {
		return nil, &wake.DeliveryError{Permanent: true, Err: errors.New("it is not kept on Slack's own servers")}
	}
	request := chat.Request{URL: f.URL, Header: http.Header{"Authorization": {"Bearer " + b.botToken.Reveal()}}}
	content, contentType, err := b.downloader.Download(ctx, request, http.StatusForbidden, http.StatusGone)
	if err != nil && !chat.IsPermanent(err) { // the status does not tell a deleted file from one that is not ready
		if gone := b.call(ctx, "files.info", params{"file": f.ID}, nil); chat.IsPermanent(gone) {
			return nil, gone
		}
	}
	if strings.HasPrefix(contentType, "text/html") && f.Type != "text/html" {
		content.Close()
		return nil, &wake.DeliveryError{Permanent: true, Err: errors.New("in its place came Slack's sign-in page; the bot needs the scope files:read")}
	}
	return content, err
}

// redirect lets a download move on without the token, unless it is to another of Slack's files.
// By itself, net/http would keep the token for any port, scheme and path of the host.
func (b *bot) redirect(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 5
	if len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	if !b.isSlacksFile(next.URL) {
		next.Header.Del("Authorization")
	}
	return nil
}

// isSlacksFile reports whether the token may be sent to an address that a message names: that of a file, such as /files-pri/…,
// on the API's host or one below it. At another path it could call a method as the bot, and the answer would be the file.
func (b *bot) isSlacksFile(u *url.URL) bool {
	api, err := url.Parse(b.cfg.APIURL)
	return err == nil && u.Scheme == api.Scheme && strings.HasSuffix("."+u.Host, "."+api.Host) && strings.HasPrefix(path.Clean(u.Path), "/files-")
}
