exports.albumsByArtist = function (artist) {
  // flagged: javascript.sql
  return pool.query(`SELECT * FROM albums WHERE artist = '${artist}'`);
};

exports.albumsByLabel = function (label) {
  // safe: javascript.sql
  return pool.query("SELECT * FROM albums WHERE label = $1", [label]);
};
