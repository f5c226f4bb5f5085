"""In these trees, a line that ends in `=> a b` calls the functions whose lines end in `@a` and `@b`, and no others."""

import re

import pytest

from thespider.agent.code_map.graph import CodeMap, read_file
from thespider.agent.code_map.records import CallSite, FunctionRef

PYTHON = """
--- src/shop/__init__.py
from .db import run as run_sql
from . import util
--- src/shop/util.py
def clean(text): ...  # @clean
--- src/shop/db.py
def run(sql): ...  # @run
class Base:
    def __init__(self, url): ...  # @init
    def find(self, key):  # @find
        self.hook(key)  # => hook
class Users(Base):
    def __init__(self, url):  # @users_init
        super().__init__(url)  # => init
    def hook(self, key): ...  # @hook
    def by_nickname(self, name):  # @nickname
        self.find(name)  # => find
    @staticmethod
    def make() -> "Users": ...  # @make
class Orders(Base): ...
users = Users("")  # => users_init
--- src/shop/views.py
import json, requests
import shop.db
import shop.db as database
from shop import run_sql, util
from .db import Orders, Users, users
from .util import *
def loads(): ...
class View:
    def __init__(self, store: Users | None):
        self.store = store
    def get(self, unknown, run):
        run_sql(1)  # => run
        shop.db.run(1)  # => run
        database.run(1)  # => run
        util.clean(1)  # => clean
        clean(1)  # => clean
        users.find(1)  # => find
        self.store.find(1)  # => find
        Users.make().find(1)  # => make find
        Orders(1)  # => init
        unknown.by_nickname(1)  # => nickname
        unknown.find(1)  # =>
        requests.by_nickname(1)  # =>
        json.loads(1)  # =>
        run(1)  # =>
--- scripts/job.py
from shop.db import run
run(1)  # => run
--- other.js
thing.by_nickname(1)  // =>
"""

JAVASCRIPT = """
--- lib/object.js
function hidden(a) {}  // @hidden
module.exports = {
  shown: hidden,
  hidden,
  inline(a) {  // @inline
    this.arrow(a)  // => arrow
  },
  arrow: (a) => 1,  // @arrow
}
--- lib/properties.js
module.exports.one = function (a) {}  // @one
exports.two = wrap(async (a) => {  // @two
  exports.one(a)  // => one
})
--- lib/single.js
module.exports = function (a) {}  // @single
--- lib/dao.js
function Dao(db) {  // @dao
  const self = this
  this.get = (id) => {}  // @get
  self.put = function (id) {  // @put
    self.get(id)  // => get
  }
}
Dao.prototype.remove = function (id) {  // @remove
  this.get(id)  // => get
}
module.exports = { Dao }
--- lib/filled.js
const api = {}
api.list = function () {}  // @list
module.exports = api
--- lib/factory.js
module.exports = (db) => {  // @factory
  function find(id) {}  // @found
  return { find }
}
--- app.js
const object = require("./lib/object")
const { one, two: second } = require("./lib/properties.js")
const renamed = require("./lib/single")
const Dao = require("./lib/dao").Dao
const filled = require("./lib/filled")
const made = require("./lib/factory")(db)
const axios = require("axios")
object.shown(1)  // => hidden
object.hidden(1)  // => hidden
object.inline(1)  // => inline
one(1)  // => one
second(1)  // => two
renamed(1)  // => single
const dao = new Dao(db)  // => dao
dao.get(1)  // => get
dao.put(1)  // => put
dao.remove(1)  // => remove
filled.list()  // => list
made.find(1)  // => found
require("./lib/properties").one(1)  // => one
axios.get(1)  // =>
function shadowing(one) {
  one(1)  // =>
}
"""

TYPESCRIPT = """
--- web/src/data/store.ts
export interface Store { find(id: string): Promise<Row> }
export class Row { save() {} }  // @save
export class SqlStore implements Store {
  async find(id: string) {}  // @find
}
export default function connect(url: string) {}  // @connect
export const query = async (sql: string) => {}  // @query
--- web/src/data/index.ts
export * from "./store"
export { default as open, query as ask } from "./store.js"
--- web/src/page.tsx
import start from "@/data/store"
import * as data from "./data"
import { Store, SqlStore, open, ask } from "@/data"
import { query } from "@nestjs/data"
class Base { constructor(a) {} }  // @base
export class Page extends Base {
  private own = new SqlStore()
  constructor(private readonly store: Store) {
    super(1)  // => base
  }
  async show(id) {
    const row = await this.store.find(id)  // => find
    row.save()  // => save
    this.own?.find(id)  // => find
    const result = { rows: this.own.find(id), ...id }  // => find
    start(id)  // => connect
    open(id)  // => connect
    ask(id)  // => query
    data.query(id)  // => query
    query(id)  // =>
    return <div />
  }
}
"""

GO = """
--- store/store.go
package store
type Finder interface { Find(id string) error }
type base struct{}
func (b *base) Close() {}  // @close
type SQL struct { *base }
type Other struct{}
func New() (*SQL, error) { return nil, nil }  // @new
--- store/find.go
package store
func (s *SQL) Find(id string) error {  // @find
    s.Close()  // => close
    return helper(id)  // => helper
}
func (o Other) Find(a, b string) {}
--- store/helper.go
package store
func helper(id string) error { return nil }  // @helper
--- main.go
package main
import (
    "database/sql"
    data "example.com/shop/store"
    "example.com/shop/store"
)
type Server struct { finder store.Finder; db *sql.DB }
func (s *Server) show(id string) {
    s.finder.Find(id)  // => find
    s.db.Close()  // =>
    made, err := data.New()  // => new
    made.Find(id)  // => find
    literal := &store.SQL{}
    literal.Find(id)  // => find
    helper(id)  // =>
}
"""

JAVA = """
--- a/Store.java
package shop.data;
public interface Store { Row find(String id); }
--- a/SqlStore.java
package shop.data;
public class SqlStore extends Base implements Store {
    public SqlStore(String url) {}  // @constructor
    public Row find(String id) {  // @find
        log(id);  // => log
        log(id, id);  // => log2
    }
}
--- a/Base.java
package shop.data;
public class Base {
    static void log(String a) {}  // @log
    static void log(String a, String b) {}  // @log2
}
--- a/Row.java
package shop.data;
public class Row { void save() {} }  // @save
--- b/Page.java
package shop.web;
import shop.data.Store;
import shop.data.*;
import static shop.data.Base.log;
class Page {
    private final Store store;
    void show(String id, java.util.List<String> list) {
        store.find(id).save();  // => find save
        this.store.find(id);  // => find
        var made = new SqlStore(id);  // => constructor
        made.find(id);  // => find
        shop.data.Base.log(id);  // => log
        log(id);  // => log
        new Inner().run(id);  // => run
        list.find(id);  // =>
    }
    private class Inner { void run(String a) {} }  // @run
}
"""

PHP = r"""
--- src/Store.php
<?php namespace App\Data;
trait Logs { function log($a) {} }  // @log
class Base { function __construct($a) {} }  // @base
class Store extends Base {
    use Logs;
    function __construct($a) {  // @constructor
        parent::__construct($a);  // => base
    }
    function find($id) {  // @find
        $this->log($id);  // => log
        self::make();  // => make
    }
    static function make(): self {}  // @make
}
--- lib/helpers.php
<?php function clean($a) {}  // @clean
--- old/helpers2.php
<?php function clean($a) {}
--- src/Page.php
<?php namespace App\Web;
use App\Data\Store;
use App\Data\{Store as Other};
require_once __DIR__ . '/../lib/helpers.php';
class Page {
    private Store $typed;
    function __construct(private Store $promoted, Other $given) { $this->given = $given; }
    function show($id, \PDO $pdo) {
        $this->typed->find($id);  // => find
        $this->promoted?->find($id);  // => find
        $this->given->find($id);  // => find
        $made = new Other($id);  // => constructor
        $made->find($id);  // => find
        \App\Data\Store::make()->find($id);  // => make find
        clean($id);  // => clean
        $pdo->find($id);  // =>
    }
}
"""

RUBY = """
--- app/models/store.rb
module Shop
  class Store < Base
    include Logs
    def initialize(url); end  # @constructor
    def self.search(term); end  # @search
    def find(id)  # @find
      log id  # => log
      super  # =>
      super(id)  # => base_find
    end
  end
end
--- app/models/base.rb
module Logs
  def log(a); end  # @log
end
module Shop
  class Base
    def find(id); end  # @base_find
  end
end
--- app/page.rb
class Page
  def show(id)
    Shop::Store.search(id)  # => search
    @store = Shop::Store.new(id)  # => constructor
    @store.find(id)  # => find
    memo.find(id)  # => memo find
    File.find(id)  # =>
    id.find(1)  # =>
  end
  def memo  # @memo
    @memo ||= Shop::Store.new
  end
end
"""

CSHARP = """
--- Data/Store.cs
namespace Shop.Data;
public interface IStore { Task<Row> Find(string id); }
public class Row { public void Save() {} }  // @save
public class Store : IStore {
    public Store(string url) {}  // @constructor
    public async Task<Row> Find(string id) {}  // @find
    public static void Log<T>(T a) {}  // @log
}
public static class Text { public static string Tidy(this string a, int b) => a; }  // @tidy
--- Web/Page.cs
using Shop.Data;
namespace Shop.Web {
    class Page(IStore primary) {
        private readonly IStore _store;
        public Store Own { get; }
        async void Show(string id, List<string> list) {
            var row = await _store.Find(id);  // => find
            row.Save();  // => save
            primary.Find(id);  // => find
            Own?.Find(id);  // => find
            var made = new Store(id);  // => constructor
            Data.Store.Log<string>(id);  // => log
            id.Tidy(1);  // => tidy
            list.Find(id);  // =>
        }
    }
}
"""

TREES = {
    "python": PYTHON,
    "javascript": JAVASCRIPT,
    "typescript": TYPESCRIPT,
    "go": GO,
    "java": JAVA,
    "php": PHP,
    "ruby": RUBY,
    "csharp": CSHARP,
}


def split_tree(tree):
    _, *parts = re.split(r"^--- (.+)\n", tree, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def map_of(sources):
    return CodeMap({path: read_file(path, text.encode()) for path, text in sources.items()})


def label(sources, ref):
    line = sources[ref.path].splitlines()[ref.function.line - 1]
    return line.rpartition(" @")[2]


@pytest.mark.parametrize("language", TREES)
def test_calls_reach_their_functions(language):
    sources = split_tree(TREES[language])
    code_map = map_of(sources)
    expected, found = {}, {}
    for path, text in sources.items():
        assert not code_map.files[path].has_errors, path
        for number, line in enumerate(text.splitlines(), 1):
            if mark := re.search(r"(?:#|//) =>(.*)", line):
                calls = [call for call in code_map.files[path].calls if call.line == number]
                callees = [ref for call in calls for ref in code_map.callees(CallSite(path, call))]
                expected[path, line] = sorted(mark[1].split())
                found[path, line] = sorted(label(sources, ref) for ref in callees)
    assert {key: labels for key, labels in found.items() if labels != expected[key]} == {}


@pytest.mark.parametrize("language", TREES)
def test_callers_are_the_reverse_of_callees(language):
    sources = split_tree(TREES[language])
    code_map = map_of(sources)
    sites = [CallSite(path, call) for path, file in code_map.files.items() for call in file.calls]
    for path, file in code_map.files.items():
        for function in file.functions:
            ref = FunctionRef(path, function)
            fresh = CodeMap(code_map.files)
            assert set(fresh.callers(ref)) == {site for site in sites if ref in code_map.callees(site)}, ref
