package signin

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"os/user"
	"slices"
	"sync"

	"golang.org/x/crypto/scrypt"
)

// Without a keyring, Gemini CLI keeps an API key in a file of the form IV:TAG:TEXT,
// in hex. It is encrypted with a key that any process of the user can derive.
const (
	sealedService, sealedAccount = "gemini-cli-api-key", "default-api-key"
	sealedTagSize                = 16
)

var sealingCipher = sync.OnceValue(func() cipher.Block {
	var name string
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ := os.Hostname() // with a wrong user or host, the file just does not decrypt
	key, _ := scrypt.Key([]byte("gemini-cli-oauth"), []byte(host+"-"+name+"-gemini-cli"), 1<<14, 8, 1, 32)
	block, _ := aes.NewCipher(key) // these sizes are valid
	return block
})

// unseal returns the JSON of the API key in such a file, or nil.
func unseal(data []byte) []byte {
	var iv, tag, text []byte
	if _, err := fmt.Fscanf(bytes.NewReader(data), "%x:%x:%x", &iv, &tag, &text); err != nil {
		return nil
	}
	gcm, err := cipher.NewGCMWithNonceSize(sealingCipher(), len(iv))
	if err != nil {
		return nil
	}
	plain, _ := gcm.Open(nil, iv, slices.Concat(text, tag), nil) // if it does not decrypt, the result is empty
	return []byte(decode(plain).text(sealedService + "." + sealedAccount))
}

// seal is the reverse of [unseal].
func seal(data []byte) []byte {
	gcm, _ := cipher.NewGCM(sealingCipher()) // AES has the size that it needs
	iv := make([]byte, gcm.NonceSize())
	_, _ = rand.Read(iv)
	text := gcm.Seal(nil, iv, object{sealedService: object{sealedAccount: string(data)}}.encode(), nil)
	text, tag := text[:len(text)-sealedTagSize], text[len(text)-sealedTagSize:]
	return []byte(hex.EncodeToString(iv) + ":" + hex.EncodeToString(tag) + ":" + hex.EncodeToString(text))
}
