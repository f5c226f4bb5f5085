package shop

import (
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"os/exec"

	"github.com/antchfx/xmlquery"
	"github.com/go-ldap/ldap/v3"
	"go.mongodb.org/mongo-driver/bson"
)

func quoted(item Item) {
	// flagged: go.sql-quoted-value
	db.Exec(fmt.Sprintf("DELETE FROM tags WHERE name = '%s'", item.Tag))
	// safe: go.sql-quoted-value
	db.Exec(fmt.Sprintf("DELETE FROM %s WHERE name = ?", tagTable), item.Tag)
}

func documents(w http.ResponseWriter, r *http.Request) {
	// flagged: go.nosql
	items.Find(ctx, bson.M{"$where": "this.name == '" + r.FormValue("name") + "'"})
	// safe: go.nosql
	items.Find(ctx, bson.M{"name": r.FormValue("name")})
	var filter bson.M
	json.NewDecoder(r.Body).Decode(&filter)
	// flagged: go.nosql
	items.FindOne(ctx, filter)
}

func ping(w http.ResponseWriter, r *http.Request) {
	host := r.FormValue("host")
	// flagged: go.command
	exec.Command("sh", "-c", "ping -c 1 "+host).Run()
	// flagged: go.command
	exec.CommandContext(r.Context(), r.FormValue("tool"), "--version").Run()
	// safe: go.command
	exec.Command("ping", "-c", r.FormValue("count"), host).Run()
	// safe: go.command
	exec.Command("sh", "-c", `ping -c 1 "$0"`, host).Run()
}

func preview(w http.ResponseWriter, r *http.Request) {
	// flagged: go.code
	vm.RunString(r.FormValue("formula"))
	// safe: go.code
	vm.RunString("price * count")
	// flagged: go.template
	template.New("preview").Parse("<p>" + r.FormValue("text") + "</p>")
	// flagged: go.template
	template.New("preview").Funcs(helpers).Parse(r.FormValue("text"))
	// safe: go.template
	page, _ := template.New("preview").Parse("<p>{{.}}</p>")
	page.Execute(w, r.FormValue("text"))
}

func directory(w http.ResponseWriter, r *http.Request) {
	name := r.PostFormValue("name")
	// flagged: go.ldap
	ldap.NewSearchRequest(base, 2, 0, 0, 0, false, fmt.Sprintf("(uid=%s)", name), nil, nil)
	// safe: go.ldap
	ldap.NewSearchRequest(base, 2, 0, 0, 0, false, fmt.Sprintf("(uid=%s)", ldap.EscapeFilter(name)), nil, nil)
	// flagged: go.xpath
	xmlquery.FindOne(staff, "//person[@name='"+name+"']")
	// safe: go.xpath
	xmlquery.Find(staff, "//person")
}
