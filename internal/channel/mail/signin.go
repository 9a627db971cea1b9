package mail

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/emersion/go-sasl"

	"github.com/rouse/rouse/internal/text/secret"
)

const (
	xoauth2      = "XOAUTH2"
	maxToken     = 32 << 10
	tokenTimeout = time.Minute
)

// A credential is what one connection signs in with.
type credential struct {
	username string
	secret   secret.Text
	oauth    bool // the secret is a token, not a password
}

// credential asks for a token each time. The command keeps it, and knows when to renew it.
func (c *Channel) credential(ctx context.Context) (credential, error) {
	if len(c.tokenCommand) == 0 {
		return credential{username: c.username, secret: c.password}, nil
	}
	token, err := runTokenCommand(ctx, c.tokenCommand)
	if err != nil {
		return credential{}, fmt.Errorf("tokenCommand: %w", err)
	}
	return credential{username: c.username, secret: token, oauth: true}, nil
}

func runTokenCommand(ctx context.Context, argv []string) (secret.Text, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, tokenTimeout, fmt.Errorf("not done after %s", tokenTimeout))
	defer cancel()
	var stdout, stderr firstBytes
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	cmd.Dir = "/"                                        // rouse may have been started in a folder that an agent writes
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // with no terminal, a prompt fails and does not wait
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	token := strings.TrimSpace(string(stdout))
	switch {
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // it may leave a helper running, as gpg does
		said := oneLine(secret.Scrub(string(stderr), secret.New(token)), 300)
		return secret.Text{}, fmt.Errorf("%w: %s", cmp.Or(context.Cause(ctx), err), cmp.Or(said, "run it yourself to see why"))
	case token == "" || len(stdout) > maxToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return secret.Text{}, errors.New("it must print the access token, and nothing else")
	}
	return secret.New(token), nil
}

// firstBytes keeps one byte more than a token can have, and discards the rest.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), maxToken+1-len(*b))]...)
	return len(p), nil
}

// mechanism returns the way to sign in to a server that offers the given ones.
func (c credential) mechanism(offers func(name string) bool) sasl.Client {
	switch {
	case c.oauth && !offers(xoauth2) && offers(sasl.OAuthBearer):
		return sasl.NewOAuthBearerClient(&sasl.OAuthBearerOptions{Username: c.username, Token: c.secret.Reveal()})
	case c.oauth:
		return xoauth2Client(c)
	case !offers(sasl.Plain) && offers(sasl.Login):
		return sasl.NewLoginClient(c.username, c.secret.Reveal())
	}
	return sasl.NewPlainClient("", c.username, c.secret.Reveal())
}

// xoauth2Client is the only way in which Microsoft takes a token. go-sasl lacks it.
type xoauth2Client credential

func (c xoauth2Client) Start() (mechanism string, response []byte, err error) {
	return xoauth2, []byte("user=" + c.username + "\x01auth=Bearer " + c.secret.Reveal() + "\x01\x01"), nil
}

// Next is only called with the reason for a refusal.
func (xoauth2Client) Next(challenge []byte) ([]byte, error) {
	return nil, fmt.Errorf("the token was refused: %s", challenge)
}

// refused explains a failure to sign in, and hides the secret in each form in which a server could echo it.
func (c credential) refused(err error) error {
	encoded := func(data []byte) secret.Text { return secret.New(base64.StdEncoding.EncodeToString(data)) }
	var forms []secret.Text
	for _, name := range []string{sasl.Plain, sasl.OAuthBearer} {
		_, response, _ := c.mechanism(func(offered string) bool { return offered == name }).Start()
		forms = append(forms, encoded(response))
	}
	forms = append(forms, encoded([]byte(c.secret.Reveal())), secret.New(strconv.Quote(c.secret.Reveal())), c.secret)
	advice := "the password, which for most providers must be an app password; Microsoft takes only a tokenCommand"
	if c.oauth {
		advice = "that the token is that account's, and allows IMAP and SMTP"
	}
	return fmt.Errorf("signing in as %s: %w; check username and %s", c.username, secret.ScrubError(err, forms...), advice)
}
