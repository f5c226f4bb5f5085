package shop

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi/v5"
	"github.com/gofiber/fiber/v2"
	"github.com/gorilla/mux"
	"github.com/labstack/echo/v4"
)

func search(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("name")
	// flagged: go.sql
	db.Query("SELECT * FROM items WHERE name = '" + name + "'")
	// safe: go.sql
	db.Query("SELECT * FROM items WHERE name = ?", name)
	// flagged: go.sql
	db.QueryRowContext(r.Context(), fmt.Sprintf("SELECT * FROM items WHERE id = %s", mux.Vars(r)["id"]))
	// flagged: go.sql
	pool.Exec(r.Context(), "DELETE FROM items WHERE id = "+chi.URLParam(r, "id"))
	// safe: go.sql
	pool.Exec(r.Context(), "DELETE FROM items WHERE id = $1", chi.URLParam(r, "id"))
	// flagged: go.sql
	db.Select(&items, "SELECT * FROM items WHERE shop = "+r.Header.Get("X-Shop"))
}

func cleaned(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.FormValue("page"))
	// safe: go.sql
	db.Query(fmt.Sprintf("SELECT * FROM items OFFSET %v", page))
	// safe: go.sql
	db.Query("SELECT * FROM items ORDER BY " + columns[r.FormValue("sort")])
	column := r.FormValue("sort")
	if !slices.Contains(sortable, column) {
		return
	}
	// safe: go.sql
	db.Query("SELECT * FROM items ORDER BY " + column)
	shop, _ := store.GetShop(r.FormValue("shop"))
	// safe: go.sql
	db.Query("SELECT * FROM " + shop.Schema + ".items")
}

func prepared(stmt *sql.Stmt, r *http.Request) {
	// safe: go.sql
	stmt.Exec(r.FormValue("name"))
}

func decoded(w http.ResponseWriter, r *http.Request) {
	var filter Filter
	if err := json.NewDecoder(r.Body).Decode(&filter); err != nil {
		return
	}
	var query strings.Builder
	query.WriteString("SELECT * FROM items WHERE ")
	query.WriteString(filter.Condition)
	// flagged: go.sql
	db.Query(query.String())
	// safe: go.sql
	db.Query(fmt.Sprintf("SELECT * FROM items LIMIT %d", filter.Limit))
}

func withGin(c *gin.Context) {
	var filter Filter
	if err := c.ShouldBindJSON(&filter); err != nil {
		return
	}
	// flagged: go.sql
	orm.Where("name = '" + filter.Name + "'").Find(&items)
	// safe: go.sql
	orm.Where("name = ?", filter.Name).Find(&items)
	// safe: go.sql
	orm.Where(&Item{Name: filter.Name}).Find(&items)
	// flagged: go.sql
	orm.Order(c.Query("sort")).Find(&items)
	// flagged: go.sql
	orm.First(&item, c.Param("id"))
	// safe: go.sql
	orm.First(&item, "id = ?", c.Param("id"))
}

func withEcho(c echo.Context) error {
	filter := new(Filter)
	c.Bind(filter)
	// flagged: go.sql
	orm.Raw("SELECT * FROM items WHERE name = " + filter.Name).Scan(&items)
	// flagged: go.sql
	db.Exec("DELETE FROM items WHERE id = " + c.Param("id"))
	return nil
}

func withFiber(app *fiber.App) {
	app.Get("/items/:id", func(c *fiber.Ctx) error {
		// flagged: go.sql
		db.Exec("DELETE FROM items WHERE id = " + c.Params("id"))
		return nil
	})
}
