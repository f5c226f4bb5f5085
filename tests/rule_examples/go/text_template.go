package shop

import (
	"net/http"
	"text/template"
)

func profile(w http.ResponseWriter, r *http.Request) {
	page := template.Must(template.ParseFiles("profile.html"))
	// flagged: go.text-template
	page.Execute(w, currentUser(r))
}
