package shop

import (
	"fmt"
	"html"
	"html/template"
	"net/http"
	_ "net/http/pprof"
	"runtime/debug"

	"github.com/gin-gonic/gin"
	"github.com/gorilla/websocket"
	"github.com/rs/cors"
)

func proxy(w http.ResponseWriter, r *http.Request) {
	target := r.FormValue("target")
	// flagged: go.ssrf
	http.Get(target)
	// flagged: go.ssrf
	http.NewRequest("GET", "http://"+target+"/status/"+version, nil)
	client := &http.Client{}
	// flagged: go.ssrf
	client.Get(fmt.Sprintf("https://%s/status", target))
	// safe: go.ssrf
	http.Get("https://api.example.com/items/" + target)
	// safe: go.ssrf
	http.Get(fmt.Sprintf("%s/items/%s", apiBase, target))
	// safe: go.ssrf
	http.Get(apiBase + "/items/" + target)
}

func afterSignIn(c *gin.Context) {
	next := c.Query("next")
	// flagged: go.redirect
	c.Redirect(http.StatusFound, next)
	// safe: go.redirect
	c.Redirect(http.StatusFound, "/items/"+next)
	if isSafeRedirect(next) {
		// safe: go.redirect
		c.Redirect(http.StatusFound, next)
	}
}

func greet(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("name")
	// flagged: go.xss
	fmt.Fprintf(w, "<h1>Hello %s</h1>", name)
	// flagged: go.xss
	w.Write([]byte("<h1>" + name + "</h1>"))
	// flagged: go.xss
	page.Execute(w, template.HTML(name))
	// safe: go.xss
	fmt.Fprintf(w, "<h1>Hello %s</h1>", html.EscapeString(name))
	// safe: go.text-template
	page.Execute(w, name)
}

func echoText(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	// safe: go.xss
	fmt.Fprint(w, r.FormValue("text"))
}

func badge(item Item) {
	// flagged: go.unescaped-html
	show(template.HTML(fmt.Sprintf("<b>%s</b>", item.Name)))
	// safe: go.unescaped-html
	show(template.HTML("<b>" + html.EscapeString(item.Name) + "</b>"))
}

func anyOrigin(w http.ResponseWriter, r *http.Request) {
	origin := r.Header.Get("Origin")
	// flagged: go.cors
	w.Header().Set("Access-Control-Allow-Origin", origin)
	if trusted[origin] {
		// safe: go.cors
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
	// flagged: go.cors
	cors.New(cors.Options{AllowOriginFunc: func(origin string) bool { return true }, AllowCredentials: true})
}

// flagged: go.websocket-origin
var open = websocket.Upgrader{ReadBufferSize: 1024, CheckOrigin: func(r *http.Request) bool { return true }}

// safe: go.websocket-origin
var sameSite = websocket.Upgrader{ReadBufferSize: 1024}

func cookies(c *gin.Context, id string) {
	// flagged: go.cookie-not-httponly, go.cookie-not-secure
	http.SetCookie(c.Writer, &http.Cookie{Name: "session", Value: id, Path: "/"})
	// flagged: go.cookie-not-secure
	c.SetCookie("session", id, 3600, "/", "", false, true)
	// safe: go.cookie-not-httponly, go.cookie-not-secure
	http.SetCookie(c.Writer, &http.Cookie{Name: "session", Value: id, HttpOnly: true, Secure: usesTLS})
	// safe: go.cookie-not-httponly, go.cookie-not-secure
	http.SetCookie(c.Writer, &http.Cookie{Name: "theme", Value: "dark"})
}

func cookieInSteps(id string) {
	// safe: go.cookie-not-httponly, go.cookie-not-secure
	cookie := &http.Cookie{Name: "session", Value: id}
	cookie.HttpOnly = true
	if usesTLS {
		cookie.Secure = true
	}
}

func serve() {
	// flagged: go.debug
	gin.SetMode(gin.DebugMode)
	if settings.Debug {
		// safe: go.debug
		gin.SetMode(gin.DebugMode)
	}
	// flagged: go.debug
	http.ListenAndServe(":6060", nil)
	// safe: go.debug
	http.ListenAndServe("localhost:6060", nil)
}

func failed(w http.ResponseWriter) {
	// flagged: go.stack-trace
	http.Error(w, string(debug.Stack()), 500)
	// safe: go.stack-trace
	log.Print(string(debug.Stack()))
}
