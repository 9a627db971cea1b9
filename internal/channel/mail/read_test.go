package mail

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/mailserver"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

const passing = "Authentication-Results: mx.example.com; dmarc=pass header.from=example.com\n"

// from makes a mail to the agent of the rest of a header and a body.
func from(sender, rest string) string {
	return "From: " + sender + "\nTo: " + mailserver.Address + "\nDate: " + today + "\n" + rest
}

var today = time.Now().Format(time.RFC1123Z)

// vouched is the operator's mail, for which the provider vouches.
func vouched(rest string) string { return passing + from(operator, rest) }

func multipart(subtype string, parts ...string) string {
	boundary := fmt.Sprint(subtype, len(strings.Join(parts, "")))
	return "Content-Type: multipart/" + subtype + "; boundary=" + boundary + "\n\n--" + boundary + "\n" +
		strings.Join(parts, "\n--"+boundary+"\n") + "\n--" + boundary + "--\n"
}

func read(t *testing.T, mail string) relay.Arrival {
	t.Helper()
	return readBy(t, open(t, config(nil)), mail)
}

func readBy(t *testing.T, c *Channel, mail string) relay.Arrival {
	t.Helper()
	a, err := c.read(t.Context(), []byte(mailserver.CRLF(mail)), time.Now())
	must.Do(t, err)
	return a
}

func TestAMailBecomesAMessageWithItsSendersTrust(t *testing.T) {
	got := read(t, passing+from("=?iso-8859-1?q?J=FCrgen?= <ME@Example.COM>", "Reply-To: other@example.net\n"+
		"Subject: =?utf-8?b?R3LDvMOfZQ==?=\nMessage-ID: <1@example.com>\n\nTell me a joke.\n")).Message
	want := wake.Message{
		Agent: "demo", Source: wake.User, Channel: "mail:" + operator, Trust: wake.Operator, Sender: "Jürgen", SenderID: operator,
		Body: "Tell me a joke.", Enclosed: "Subject: Grüße", Thread: "1@example.com\nGrüße", Key: got.Key,
	}
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if got := read(t, mailserver.Mail(friend, "2@example.org", "Hi", "Hello")).Message; got.Trust != wake.Participant {
		t.Errorf("a participant's mail has trust %q", got.Trust)
	}
}

func TestAMailCarriesWhenItWasWritten(t *testing.T) {
	if got := read(t, vouched("\nHello")).Written; got.Format(time.RFC1123Z) != today {
		t.Errorf("written at %v, want %s", got, today)
	}
}

func TestCopiesOfAMailShareAKeyThatAForgeryCannotTake(t *testing.T) {
	key := func(mail string) string { return read(t, mail).Message.Key }
	if key(note("one")) != key("Received: by another way\n"+note("one")) {
		t.Error("two copies have two keys")
	}
	seen := map[string]bool{"": true}
	for _, mail := range []string{
		note("one"), note("two"), mailserver.Unvouched(operator, "one@example.com", "A note", "one"),
		vouched("\nno id"), vouched("\nno id either"),
	} {
		if seen[key(mail)] {
			t.Errorf("no key of its own for %q", mail)
		}
		seen[key(mail)] = true
	}
}

func TestASenderIsBelievedOnlyOnTheTopmostResults(t *testing.T) {
	const lower = "\nAuthentication-Results: mx.example.com; dmarc=pass header.from=example.com"
	for results, want := range map[string]bool{
		"mx.example.com; dmarc=pass (p=NONE; sp=NONE) header.from=example.com":                 true,
		"MX.Example.com 1;\n\tDKIM = Pass (2048-bit key; unprotected) header.d=Example.com":    true,
		"mx.example.com (a (nested) note); dkim=pass header.i=@example.com header.s=x":         true,
		`mx.example.com; dkim=fail header.d=example.net; dkim=pass header.d="a.example.com"`:   true,
		"mx.example.com; dkim=pass header.d=example.com; dmarc=fail header.from=example.com":   true,
		"mx.example.com; dkim=pass header.d=a.example.com; dmarc=fail header.from=example.com": false,
		"mx.example.com; none" + lower:                                                         false,
		"mx.example.net; dmarc=pass header.from=example.com" + lower:                           false,
		"mx.example.com.example.net; dmarc=pass header.from=example.com":                       false,
		"mx.example.com; dmarc=fail header.from=example.com":                                   false,
		"mx.example.com; dmarc=pass header.from=example.net":                                   false,
		"mx.example.com; dmarc=pass":                                                           false,
		"mx.example.com; spf=pass smtp.mailfrom=me@example.com":                                false,
		"mx.example.com; dkim=pass header.d=notexample.com":                                    false,
		"mx.example.com; dkim=pass header.d=com":                                               false,
		"mx.example.com; dkim=pass header.i=@example.com header.d=example.net":                 false,
		`mx.example.com; dkim=pass header.i="@example.com "@example.net`:                       false,
		"mx.example.com; dkim=pass (header.d=example.com ) header.d=example.net":               false,
		"mx.example.com; arc=pass (i=1; dmarc=pass header.from=example.com )":                  false,
		`mx.example.com; spf=pass smtp.mailfrom="; dmarc=pass header.from=example.com "@a.net`: false,
		`mx.example.com; spf=pass smtp.mailfrom="\"; dmarc=pass header.from=example.com \""@a`: false,
		`mx.example.com; spf=pass (of "); dmarc=pass header.from=example.com ("@a.net)`:        false,
		"mx.example.com; dmarc=pass header.from=example.com (unclosed":                         false,
		";": false,
	} {
		a := read(t, "Authentication-Results: "+results+"\n"+from(operator, "\nHello"))
		if believed := a.Dropped == ""; believed != want || !believed && !strings.Contains(a.Dropped, "not believed") {
			t.Errorf("%s\nbelieved: %v (%s)", results, believed, a.Dropped)
		}
	}
	if aligned("one.co.uk", "other.co.uk") {
		t.Error("two domains under a public suffix are aligned")
	}
}

func TestMailThatMustStartNoTurnIsDroppedWithTheReason(t *testing.T) {
	for _, c := range []struct{ reason, mail string }{
		{"not listed", passing + "From: \"me@example.com\" <stranger@example.com>\n\nHi"},
		{"own address", passing + "From: " + mailserver.Address + "\n\nHi"},
		{"one From", vouched("From: stranger@example.com\n\nHi")},
		{"one From", passing + "From: me@example.com, stranger@example.com\n\nHi"},
		{"one From", passing + "From: fr\u0130end@example.org\n\nHi"},
		{"one From", passing + "\nHi"},
		{"automatic", vouched("Auto-Submitted: Auto-Replied; owner=me\n\nAway")},
		{"automatic", vouched("X-Autoreply: yes\n\nAway")},
		{"automatic", vouched("Precedence: auto_reply\n\nAway")},
		{"automatic", vouched("X-Auto-Response-Suppress: All\n\nAway")},
		{"automatic", vouched("X-MS-Exchange-Inbox-Rules-Loop: me@example.com\n\nAway")},
		{"automatic", vouched("X-MS-Exchange-Generated-Message-Source: Mailbox Rules Agent\n\nAway")},
		{"list", vouched("List-ID: <news.example.com>\n\nNews")},
		{"bulk", vouched("Precedence: Bulk\n\nNews")},
		{"bounce", "Return-Path: <>\n" + vouched("\nUndeliverable")},
		{"bounce", vouched(multipart("report", "\nUndeliverable"))},
		{"malformed", vouched(strings.Repeat("a:b\n", maxHeader/4) + "\nHi")},
		{"malformed", "this is no header\n\nHi"},
	} {
		a := read(t, c.mail)
		if m := a.Message; !strings.Contains(a.Dropped, c.reason) || m.Agent != "demo" || m.Trust != wake.Public || m.Body != "" || a.Reply != "" {
			t.Errorf("%.300q\ndropped: %q, trust %s, reply %q; want %q", c.mail, a.Dropped, m.Trust, a.Reply, c.reason)
		}
	}
}

func TestTheSenderIsToldWhyTheirMailCannotBeRead(t *testing.T) {
	nested := "\ndeep"
	for range maxDepth + 1 {
		nested = multipart("mixed", nested)
	}
	for _, c := range []struct{ reason, mail string }{
		{"empty", "\n \n"},
		{"malformed", "Content-Type: multipart/mixed\n\nHi"},
		{"malformed", "Content-Type: multipart/mixed; boundary=b\n\nHi"},
		{"malformed", "Content-Transfer-Encoding: base64\n\n!!!!"},
		{"nested", nested},
		{"header of a part", multipart("mixed", strings.Repeat("a:b\n", maxInnerHeader/4)+"\nHi")},
		{"too many parts", multipart("mixed", append(slices.Repeat([]string{"Content-Type: image/png\n\npng"}, maxParts), "\nHi")...)},
		{"too large", "\n" + strings.Repeat("x", wake.MaxBody+1)},
		{"too large", "\nHi" + strings.Repeat("\n", maxLines)},
		{"too large", multipart("mixed", "\nDelete it", "Content-Type: text/html\n\n<img src="+strings.Repeat("x", maxText)+"> only if")},
	} {
		a := read(t, vouched("Message-ID: <1@example.com>\n"+c.mail))
		if m := a.Message; !strings.Contains(a.Dropped, c.reason) || !strings.Contains(a.Reply, a.Dropped) || m.Body != "" || m.Thread != "1@example.com\n" {
			t.Errorf("%.300q\ngot %+.200v, want %q", c.mail, a, c.reason)
		}
	}
}

func TestWhatCanBeReadOfADamagedMailIsKept(t *testing.T) {
	long := strings.Repeat("ü", 5000)
	for mail, want := range map[string]string{
		"Content-Type: text/plain; charset=klingon\n\nGrüße":                                                         "Grüße",
		"Content-Type: text/plain; charset=iso-8859-1 (Western)\n\nGr\xfc\xdfe":                                      "Grüße",
		"Content-Type: text/html (rich); charset=\"latin1\"; charset=utf-8;;\n\n<p>Gr\xfc\xdfe":                      "Grüße",
		"Content-Type: text\n\nGrüße":                                                                                "Grüße",
		"Content-Transfer-Encoding: 8-bit\n\nGrüße":                                                                  "Grüße",
		"Content-Transfer-Encoding: Base64 (encoded)\n\nR3LDvMOfZQ==":                                                "Grüße",
		"Content-Transfer-Encoding: quoted-printable\n\n" + strings.Repeat("=C3=BC", 5000):                           long,
		"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nNever closed":                                           "Never closed",
		"Content-Type: multipart/mixed; boundary=--=_b\n\n----=_b\n\nNot quoted\n----=_b--":                          "Not quoted",
		"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nGood\n--b\nno header\n\nx\n--b--":                       "Good",
		multipart("alternative", "\nGood", "Content-Type: text/html\nContent-Transfer-Encoding: base64\n\n!!!!"):     "Good",
		multipart("alternative", "\nGood", "Content-Type: text/html\n\n"+strings.Repeat("<div>", 1000)):              "Good",
		multipart("alternative", "Content-Transfer-Encoding: base64\n\nR29v!!!!", "Content-Type: text/html\n\nGood"): "Good",
		"X-Auto-Response-Suppress: DR, OOF, AutoReply\n\nBy a person":                                                "By a person",
	} {
		if a := read(t, vouched(mail)); a.Message.Body != want || a.Message.Trust != wake.Operator {
			t.Errorf("%.200q\nreads %.50q (dropped: %q), want %.50q", mail, a.Message.Body, a.Dropped, want)
		}
	}
	m := read(t, passing+from("=?klingon?q?Me?= <"+operator+">", "Content-Transfer-Encoding: base64\n\nR29v!!!!")).Message
	expect.Text(t, m.Sender+" "+m.Body+" "+m.Enclosed, "Me Goo Some of the mail could not be read")
}

func TestTheSubjectIsTheRequestOfANewMailWithoutText(t *testing.T) {
	for mail, want := range map[string]string{
		"Subject: Todo: buy milk\n\n":                       "Todo: buy milk",
		"Subject: Buy milk\n\n\nSent from my iPhone\n":      "Buy milk\n\nSent from my iPhone",
		"Subject: Buy milk\n\n-- \nMe\n":                    "Buy milk\n\n--\nMe",
		"Subject: THEIRS\n\nhttps://example.net/page":       "https://example.net/page",
		"Subject: Fwd: THEIRS\n\n":                          "",
		"Subject: WG: THEIRS\n\n":                           "",
		"Subject: THEIRS\nIn-Reply-To: <1@example.net>\n\n": "",
		"Subject: THEIRS\n\n> quoted":                       "",
		"Subject: THEIRS\n" + multipart("mixed", "Content-Type: message/rfc822\n\nSubject: x\n\ny"): "",
	} {
		if a := read(t, vouched(mail)); a.Message.Body != want || a.Dropped != "" {
			t.Errorf("%q\nasks %q (dropped: %q), want %q", mail, a.Message.Body, a.Dropped, want)
		}
	}
}

func TestUnclosedElementsCostNoMoreThanTheirText(t *testing.T) {
	var page strings.Builder
	for i := range 400 {
		fmt.Fprintf(&page, "<b id=%d>", i)
	}
	c, mail := open(t, config(nil)), vouched("Content-Type: text/html\n\n<p>"+page.String()+strings.Repeat("<p>x", 9750))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	body := readBy(t, c, mail).Message.Body
	runtime.ReadMemStats(&after)
	used := after.TotalAlloc - before.TotalAlloc
	if t.Logf("allocated %d KiB", used>>10); used > 32<<20 || strings.Count(body, "x") != 9750 {
		t.Errorf("read %d bytes", len(body))
	}
}

func TestTextReadsTheSameHoweverItIsEncoded(t *testing.T) {
	for mail, want := range map[string]string{
		"Auto-Submitted: No (a person)\n\nGrüße": "Grüße",
		"Content-Type: TEXT/Plain; charset=ISO-8859-1\nContent-Transfer-Encoding: Quoted-Printable\n\nGr=FC=\n=DFe": "Grüße",
		"Content-Type: text/plain; charset=shift_jis\nContent-Transfer-Encoding: base64\n\nk/qWew==":                "日本",
		"Content-Type: text/html; charset=windows-1252\n\n<style>p{}</style><p>5&nbsp;\x80\n &amp; <b>mo</b>re":     "5 € & more",
		"Content-Type: text/html\n\n<ul><li>a<li><a href='https://example.com'>b</a></ul><pre>c\n  d</pre>":         "- a\n- b (https://example.com)\nc\n  d",
		multipart("alternative", "\nplain", "Content-Type: text/html\n\nrich"):                                      "plain",
		multipart("alternative", "\n ", "Content-Type: text/html\n\nrich"):                                          "rich",
		multipart("mixed", "\nabove", "Content-Type: image/png\n\npng", "\nbelow"):                                  "above\n\nbelow",
		"Content-Type: text/plain; charset=utf8\n\nGrüße":                                                           "Grüße",
		"Content-Type: text/plain; charset=cp1252\n\n5 \x80":                                                        "5 €",
		"Content-Type: text/plain; charset=ISO-8859-1\n\n\x93Gr\xfc\xdfe\x94":                                       "“Grüße”",
		"Content-Type: text/plain; charset=us-ascii\n\nGrüße":                                                       "Grüße",
		"Content-Type: text/plain; charset=gb2312\n\n\xc4\xe3\xba\xc3":                                              "你好",
		"Content-Type: text/plain; charset=ks_c_5601-1987\n\n\xbe\xc8\xb3\xe7":                                      "안녕",
		"Content-Type: text/plain; charset=iso-8859-8-i\n\n\xeb\xef":                                                "כן",
		"\nbad \xff\x00byte": "bad \uFFFDbyte",
	} {
		if a := read(t, vouched(mail)); a.Message.Body != want {
			t.Errorf("%q\nreads %q (dropped: %q), want %q", mail, a.Message.Body, a.Dropped, want)
		}
	}
}

func TestWhatOthersWroteIsEnclosed(t *testing.T) {
	const page = "Content-Type: text/html\n\n"
	for name, mail := range map[string]string{
		"quote above":           "\n> THEIRS\n\nMine",
		"attribution":           "\nMine\n\nOn Mon, 4 Jan 2027, Al <al@example.net> wrote:\n> THEIRS",
		"wrapped attribution":   "\nOn Mon, 4 Jan 2027 at 09:00, Al <\nal@example.net> wrote:\n\n> THEIRS\nMine",
		"attribution, no marks": "\nMine\nAm 04.01.2027 um 09:00 schrieb Al:\nTHEIRS",
		"Gmail forward":         "\nMine\n\n---------- Forwarded message ---------\nTHEIRS",
		"Gmail in German":       "\nMine\n\n---------- Weitergeleitete Nachricht ---------\nTHEIRS",
		"Apple forward":         "\nMine\n\nBegin forwarded message:\n\nTHEIRS",
		"old Outlook":           "\nMine\n-----Original Message-----\nTHEIRS",
		"Outlook":               "\nMine\n________________________________\nFrom: Al\nSent: Monday\n\nTHEIRS",
		"Outlook in Finnish":    "\nMine\n\nLähettäjä: Al <al@example.net>\nLähetetty: maanantai\nAihe: Hei\n\nTHEIRS",
		"forward in two parts":  multipart("mixed", "\nMine\nBegin forwarded message:", "\nTHEIRS"),
		"blockquote":            page + "<blockquote><p>x</p><blockquote>y</blockquote>THEIRS<br>THEIRS</blockquote>Mine",
		"Gmail HTML reply":      page + `<div class="gmail_quote"><div>On 4 Jan, Al wrote:</div><blockquote>THEIRS</blockquote>Mine</div>`,
		"Gmail HTML forward":    page + `Mine<div class="gmail_quote x"><div>THEIRS</div></div>`,
		"Outlook HTML":          page + `<p>Mine</p><hr><div id="divRplyFwdMsg">Al</div><div>THEIRS</div>`,
		"desktop Outlook HTML":  page + `<p>Mine</p><div><p><b>From:</b> Al<br><b>Sent:</b> Monday</p></div><p>THEIRS</p>`,
		"marked only in HTML":   multipart("alternative", "\nMine\nTHEIRS", page+"Mine<blockquote>THEIRS</blockquote>"),
		"attached mail":         multipart("mixed", "\nMine", "Content-Type: message/rfc822\n\nFrom: al@example.net\n\nTHEIRS"),
		"digest":                multipart("mixed", "\nMine", multipart("digest", "\nSubject: Hi\n\nTHEIRS")),
		"attachment's name":     multipart("mixed", "\nMine", "Content-Type: message/rfc822\n\nContent-Disposition: attachment; filename*=utf-8''%54HEIRS.txt\n\nunread"),
		"subject":               "Subject: THEIRS\n\nMine",
	} {
		if m := read(t, vouched(mail)).Message; m.Body != "Mine" || !strings.Contains(m.Enclosed, "THEIRS") {
			t.Errorf("%s: body %q, enclosed %q", name, m.Body, m.Enclosed)
		}
	}
}

func TestOrdinaryWritingIsNotTakenForAQuote(t *testing.T) {
	for _, text := range []string{
		"On Monday, check that 2 > 1.\nThen tell me.",
		"From: Berlin\nand on to Rome.",
		"Title\n------------\nText\n\n--\nMe",
		"a | b\n-----|-----\n1 | 2",
	} {
		if own, quoted := splitQuotes(text); own != text {
			t.Errorf("of %q, %q is quoted", text, quoted)
		}
	}
}

func TestAMailWithNoWordsOfItsOwnStillArrives(t *testing.T) {
	a := read(t, vouched("Subject: Look\n"+multipart("mixed", "Content-Type: application/pdf; name=\"=?utf-8?q?B=C3=BCro=0A.pdf?=\"\n\npdf")))
	if a.Message.Body != "Look" || a.Message.Enclosed != "" || len(a.Files) != 1 || a.Files[0].Name != "Büro .pdf" {
		t.Errorf("got %+v", a)
	}
}

func TestAPictureInTheHTMLPartDoesNotLoseThePlainOne(t *testing.T) {
	a := read(t, vouched(multipart("alternative", "\nMine", "Content-Type: text/html\n\n<img src=data:"+strings.Repeat("x", maxText))))
	if a.Message.Body != "Mine" {
		t.Errorf("body %.20q, dropped: %q", a.Message.Body, a.Dropped)
	}
}

func TestALongQuoteIsCutToFit(t *testing.T) {
	m := read(t, vouched("\nMine\n"+strings.Repeat("> ünï\n", wake.MaxBody/6))).Message
	if size := len(m.Body) + len(m.Enclosed); m.Body != "Mine" || size > wake.MaxBody || !strings.HasSuffix(m.Enclosed, "…") {
		t.Errorf("body %.20q, %d bytes in all", m.Body, size)
	}
}

func FuzzAnyMailIsDroppedOrStorable(f *testing.F) {
	f.Add(note("one"))
	f.Add(vouched("References: <a@b> <c@d>\n" + multipart("mixed",
		multipart("alternative", "\n> a\nb", "Content-Type: text/html\n\n<blockquote>a</blockquote>b"),
		"Content-Type: message/rfc822\n\nSubject: =?utf-8?q?x?=\n\ny")))
	c := open(f, config(nil))
	f.Fuzz(func(t *testing.T, mail string) {
		a, err := c.read(t.Context(), []byte(mail), time.Now())
		must.Do(t, err)
		m := a.Message
		all := strings.Join([]string{a.Dropped, string(m.Channel), m.Body, m.Sender, m.Enclosed, m.Thread}, " ")
		if !utf8.ValidString(all) || strings.Contains(all, "\x00") || m.Key == "" || len(m.Body)+len(m.Enclosed) > wake.MaxBody ||
			a.Dropped != "" && (m.Trust != wake.Public || m.Body != "") {
			t.Errorf("%+v", a)
		}
	})
}
