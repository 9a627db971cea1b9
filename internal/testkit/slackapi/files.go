package slackapi

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// An upload is a file that the workspace has.
type upload struct {
	name, content string
	length        int // that was announced
	movedTo       string
}

func (s *Server) describe(id string) Object {
	f := s.files[id]
	return Object{"id": id, "name": f.name, "size": f.length, "mimetype": "application/octet-stream", "url_private": s.root + "/files-pri/" + id}
}

func (s *Server) fileInfo(args url.Values) Object {
	if s.files[args.Get("file")] == nil {
		return failure("file_not_found")
	}
	return Object{"file": s.describe(args.Get("file"))}
}

// serveFile gives the sign-in page, with the status 200, to whoever may not read the file.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Change(func() {
		switch f := s.files[r.PathValue("id")]; {
		case r.Header.Get("Authorization") != "Bearer "+BotToken || s.lacks("files:read") != nil:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = io.WriteString(w, "<!DOCTYPE html><title>Sign in</title>")
		case f == nil:
			http.NotFound(w, r)
		case f.movedTo != "":
			http.Redirect(w, r, f.movedTo, http.StatusFound)
		default:
			w.Header().Set("Content-Type", "application/octet-stream")
			_, _ = io.WriteString(w, f.content)
		}
	})
}

func (s *Server) beginUpload(args url.Values) Object {
	length, _ := strconv.Atoi(args.Get("length"))
	if length <= 0 || args.Get("filename") == "" {
		return failure("missing_argument")
	}
	id := s.newID("F")
	s.files[id] = &upload{name: args.Get("filename"), length: length}
	return Object{"file_id": id, "upload_url": s.root + "/upload/v1/" + id}
}

// serveUpload takes a file as the body, or as the first part of a form.
func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	var body io.Reader = r.Body
	if form, err := r.MultipartReader(); err == nil {
		if part, err := form.NextPart(); err == nil {
			body = part
		}
	}
	var content strings.Builder
	_, err := io.Copy(&content, body)
	s.mu.Change(func() {
		f := s.files[r.PathValue("id")]
		if err != nil || f == nil || f.length != content.Len() {
			http.Error(w, "the upload failed", http.StatusInternalServerError)
			return
		}
		f.content = content.String()
		_, _ = io.WriteString(w, "OK - "+strconv.Itoa(f.length))
	})
}

// completeUpload does not say which message it has made.
func (s *Server) completeUpload(args url.Values) Object {
	var files []struct{ ID, Title string }
	if json.Unmarshal([]byte(args.Get("files")), &files) != nil || len(files) != 1 {
		return failure("invalid_arguments")
	}
	id := files[0].ID
	f := s.files[id]
	if f == nil || f.content == "" {
		return failure("file_not_found")
	}
	if _, failed := s.enter(args.Get("channel_id")); failed != nil {
		return failed
	}
	s.publish(&Post{
		Channel: args.Get("channel_id"), FileID: id, FileName: f.name, File: f.content,
		message: Object{"subtype": "file_share", "text": "", "files": []Object{s.describe(id)}},
	}, args.Get("thread_ts"))
	return Object{"files": []Object{{"id": id, "title": files[0].Title}}}
}
