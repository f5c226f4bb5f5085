package examples

import (
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"os/exec"
	"strings"

	"github.com/gin-gonic/gin"
)

func builtInParts(w http.ResponseWriter, r *http.Request) {
	var text strings.Builder
	// flagged: go.sql
	fmt.Fprintf(&text, "SELECT * FROM notes WHERE id = %s", r.FormValue("id"))
	db.Query(text.String())

	arguments := []string{"-c", "ping " + r.FormValue("host")}
	// flagged: go.command
	exec.Command("sh", arguments...)

	page := template.New("page")
	// flagged: go.template
	page.Parse(r.FormValue("page"))
}

func decodedIntoPointer(w http.ResponseWriter, r *http.Request) {
	hook := new(Hook)
	json.NewDecoder(r.Body).Decode(hook)
	client := &http.Client{}
	// flagged: go.ssrf
	client.Post(hook.URL, "text/plain", nil)
}

func stringAsPage(c *gin.Context) {
	c.Header("Content-Type", "text/html")
	// flagged: go.xss
	c.String(200, "<h1>"+c.Query("name")+"</h1>")
}

func stringAsText(c *gin.Context) {
	// safe: go.xss
	c.String(200, "Hello "+c.Query("name"))
}

func checkedSecond(w http.ResponseWriter, r *http.Request) {
	column, name := r.FormValue("column"), r.FormValue("name")
	// flagged: go.sql
	db.Query("SELECT " + column + " FROM labels")
	if column == "" || !slices.Contains(columns, column) {
		return
	}
	// safe: go.sql
	db.Query("SELECT " + column + " FROM notes")
	if name == "" || strings.Contains(name, "..") {
		return
	}
	// safe: go.path
	os.ReadFile("notes/" + name)
}
