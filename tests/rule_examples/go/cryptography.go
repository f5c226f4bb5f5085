package shop

import (
	"crypto/aes"
	"crypto/des"
	"crypto/md5"
	"crypto/sha256"
	"crypto/tls"
	"math/rand"
	"os"

	"github.com/golang-jwt/jwt/v5"
	"github.com/gorilla/sessions"
	"golang.org/x/crypto/ssh"
)

// flagged: go.hardcoded-key
var jwtKey = []byte("shop-signing-key")

func transports() {
	// flagged: go.tls-unverified
	dial(&tls.Config{ServerName: host, InsecureSkipVerify: true})
	if settings.SelfSigned {
		// safe: go.tls-unverified
		dial(&tls.Config{InsecureSkipVerify: true})
	}
	// flagged: go.weak-tls
	dial(&tls.Config{MinVersion: tls.VersionTLS10})
	// safe: go.weak-tls
	dial(&tls.Config{MinVersion: tls.VersionTLS12})
	// flagged: go.ssh-host-key
	connect(&ssh.ClientConfig{HostKeyCallback: ssh.InsecureIgnoreHostKey()})
	// safe: go.ssh-host-key
	connect(&ssh.ClientConfig{HostKeyCallback: ssh.FixedHostKey(hostKey)})
}

func claimsOf(text string) {
	// flagged: go.jwt-unverified
	token, _ := jwt.Parse(text, findKey)
	use(token.Claims)
	// flagged: go.jwt-decoded-only
	jwt.NewParser().ParseUnverified(text, jwt.MapClaims{})
}

func checkedClaimsOf(text string) {
	// safe: go.jwt-unverified, go.jwt-decoded-only
	token, _ := jwt.Parse(text, findKey)
	if claims, ok := token.Claims.(jwt.MapClaims); ok && token.Valid {
		use(claims)
	}
}

func keys(token *jwt.Token) {
	// flagged: go.hardcoded-key
	token.SignedString([]byte("shop-signing-key"))
	// flagged: go.hardcoded-key
	sessions.NewCookieStore([]byte("shop-cookie-key"))
	// safe: go.hardcoded-key
	sessions.NewCookieStore([]byte(os.Getenv("COOKIE_KEY")))
}

func digests(password string, page string) {
	// flagged: go.weak-password-hash
	md5.Sum([]byte(password))
	hash := sha256.New()
	// flagged: go.weak-password-hash
	hash.Write([]byte(salt + password))
	// safe: go.weak-password-hash
	md5.Sum([]byte(page))
}

func ciphers(key []byte) {
	// flagged: go.weak-cipher
	des.NewCipher(key)
	// safe: go.weak-cipher
	aes.NewCipher(key)
}

func newResetToken() string {
	// flagged: go.weak-random
	return fmt.Sprint(rand.Int63())
}

func jitter() int {
	// safe: go.weak-random
	return rand.Intn(100)
}
