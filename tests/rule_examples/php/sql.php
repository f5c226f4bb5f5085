<?php

function plain($pdo, $link)
{
    $name = $_GET['name'];
    // flagged: php.sql
    $pdo->query("SELECT * FROM items WHERE name = '$name'");
    // flagged: php.sql
    mysqli_query($link, "SELECT * FROM items WHERE name = '{$_POST['name']}'");
    // flagged: php.sql
    mysqli_query($link, "INSERT INTO visits VALUES ('" . $_SERVER['HTTP_USER_AGENT'] . "')");
    // safe: php.sql
    $pdo->prepare('SELECT * FROM items WHERE name = ?')->execute([$name]);
    // safe: php.sql
    $pdo->query('SELECT * FROM items WHERE name = ' . $pdo->quote($name));
    // safe: php.sql
    $pdo->query('SELECT * FROM items WHERE id = ' . (int) $_GET['id']);
    // safe: php.sql
    $pdo->query('SELECT * FROM items WHERE id = ' . intval($_GET['id']));
    $sql = 'SELECT * FROM items';
    $sql .= ' ORDER BY ' . $_GET['sort'];
    // flagged: php.sql
    $pdo->query($sql);
}

function checked($pdo)
{
    $column = $_GET['sort'];
    if (!in_array($column, ['name', 'price'], true)) {
        return;
    }
    // safe: php.sql
    $pdo->query("SELECT * FROM items ORDER BY $column");
    // safe: php.sql
    $pdo->query('SELECT * FROM items ORDER BY ' . COLUMNS[$_GET['by']]);
    // safe: php.sql
    $pdo->query('SELECT * FROM items ORDER BY ' . preg_replace('/[^a-z_]/', '', $_GET['by']));
}

function wordpress()
{
    global $wpdb;
    $name = sanitize_text_field($_POST['name']);
    // flagged: php.sql
    $wpdb->get_results("SELECT * FROM {$wpdb->prefix}items WHERE name = '$name'");
    // safe: php.sql
    $wpdb->get_results($wpdb->prepare("SELECT * FROM {$wpdb->prefix}items WHERE name = %s", $name));
}

class ItemController
{
    public function laravel(Request $request)
    {
        // flagged: php.sql
        DB::select('SELECT * FROM items WHERE name = ' . $request->input('name'));
        // flagged: php.sql
        Item::whereRaw("name = '{$request->name}'")->first();
        // flagged: php.sql
        Item::query()->orderByRaw(request('sort'))->get();
        // safe: php.sql
        Item::whereRaw('name = ?', [$request->name])->first();
        // safe: php.sql
        Item::where('name', $request->name)->orderBy($request->query('sort'))->get();
        // safe: php.sql
        DB::select('SELECT * FROM items WHERE owner = ' . $request->user()->id);
        $shop = Shop::findOrFail($request->shop);
        // safe: php.sql
        DB::select("SELECT * FROM {$shop->schema}.items");
    }

    public function symfony(Request $request)
    {
        $name = $request->query->get('name');
        // flagged: php.sql
        $this->items->createQueryBuilder('i')->where("i.name = '$name'");
        // safe: php.sql
        $this->items->createQueryBuilder('i')->where('i.name = :name')->setParameter('name', $name);
        // flagged: php.sql
        $this->items->createQueryBuilder('i')->orderBy('i.' . $name, 'ASC');
    }

    public function psr(ServerRequestInterface $request)
    {
        $body = $request->getParsedBody();
        // flagged: php.sql
        $this->connection->executeQuery('SELECT * FROM items WHERE id = ' . $body['id']);
    }
}
