package shop

import (
	"archive/zip"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/lestrrat-go/libxml2/parser"
)

func download(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("name")
	// flagged: go.path
	os.ReadFile(filepath.Join(folder, name))
	// flagged: go.path
	http.ServeFile(w, r, folder+"/"+name)
	// safe: go.path
	http.ServeFile(w, r, filepath.Join(folder, r.URL.Path))
	// safe: go.path
	os.ReadFile(filepath.Join(folder, filepath.Base(name)))
	full := filepath.Join(folder, name)
	if !strings.HasPrefix(full, folder+"/") {
		return
	}
	// safe: go.path
	os.Remove(full)
	if !filepath.IsLocal(name) {
		return
	}
	// safe: go.path
	os.Open(name)
}

func upload(c *gin.Context) {
	file, err := c.FormFile("picture")
	// flagged: go.upload
	c.SaveUploadedFile(file, "public/"+file.Filename)
	// safe: go.upload
	c.SaveUploadedFile(file, "public/"+newName()+".png")
}

func unpack(archive *zip.Reader) {
	for _, entry := range archive.File {
		// flagged: go.archive-path
		os.Create(filepath.Join(folder, entry.Name))
	}
	for _, entry := range archive.File {
		if !filepath.IsLocal(entry.Name) {
			continue
		}
		// safe: go.archive-path
		os.Create(filepath.Join(folder, entry.Name))
	}
}

func parsers() {
	// flagged: go.xxe
	parser.New(parser.XMLParseNoEnt)
	// safe: go.xxe
	parser.New(parser.XMLParseNoNet)
}
