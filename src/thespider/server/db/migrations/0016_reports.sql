-- Whether some of a session's tokens came with no cost and have no list price.
ALTER TABLE agent_entries ADD has_unpriced_events boolean NOT NULL DEFAULT false;
UPDATE agent_entries SET has_unpriced_events = true
WHERE event_count IS NOT NULL AND id IN (
    SELECT entry_id FROM agent_events
    WHERE cost_usd IS NULL AND priced_usd IS NULL
      AND input_tokens + output_tokens + cache_creation_tokens + cache_read_tokens > 0);

-- A starter whose body nobody has changed stores none. It has the running version's, in this language.
ALTER TABLE report_templates
    ADD starter_locale text,
    ALTER body DROP NOT NULL,
    ADD CHECK (body IS NOT NULL OR starter_locale IS NOT NULL);
UPDATE report_templates t SET body = NULL, starter_locale = released.locale
FROM (VALUES ('daily', 'en', 'c45ad1bbfb32d140'), ('daily', 'ja', 'a373f24c90570351'),
             ('weekly', 'en', 'c4a30acb31fbae7c'), ('weekly', 'ja', '0dbd5375261aa29b'),
             ('monthly', 'en', 'ae0b4aa48b7ff4af'), ('monthly', 'ja', 'e0740051cefd93d9'),
             ('audit', 'en', '4c0dd96f353ea202'), ('audit', 'ja', 'cb9083df190dcbd1')) released (id, locale, digest)
WHERE t.id = released.id AND starts_with(encode(sha256(convert_to(body, 'UTF8')), 'hex'), digest);

-- The starters' suggested name had the maker's name in it, whoever's work the report held.
UPDATE report_templates SET name_template = replace(name_template, '{{ user.name }} ', CASE id
    WHEN 'audit' THEN '{% if projects.size == 1 %}{{ projects.first.name }} {% endif %}'
    ELSE '{% if users.size < 2 %}{{ users.first.name | default: user.name }} {% endif %}' END)
WHERE name_template
    = '{% if workspaces.size == 1 %}{{ workspaces.first.name }} {% endif %}{{ user.name }} {{ period.label }}';

-- An edit can move a report to another workspace, whose admins must not get the versions that were about the first.
ALTER POLICY readers_and_recipients ON report_versions USING (
    (EXISTS (SELECT FROM ledger_reports r WHERE r.id = report_id)
     AND workspace_ids <@ (SELECT my_administered_workspaces()))
    OR EXISTS (SELECT FROM deliveries d WHERE d.version_id = report_versions.id AND d.user_id = (SELECT my_user())));

-- When someone else last commented. The message is unread again until `read_at` is later.
ALTER TABLE deliveries ADD commented_at timestamptz;

-- Brings a version back to the inbox of each of its other participants. Its owner gets a copy if they have none.
CREATE FUNCTION announce_comment(version_id text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT FROM report_versions WHERE id = $1 FOR NO KEY UPDATE;  -- or two comments at once would make two copies

    INSERT INTO deliveries (send_id, report_id, version_id, user_id)
    SELECT s.id, v.report_id, v.id, v.user_id FROM report_versions v JOIN sends s ON s.version_id = v.id
    WHERE v.id = $1 AND v.user_id <> my_user() AND my_user() = ANY (participants($1))
      AND NOT EXISTS (SELECT FROM deliveries d WHERE d.version_id = $1 AND d.user_id = v.user_id)
    ORDER BY s.created_at DESC LIMIT 1;

    UPDATE deliveries SET commented_at = clock_timestamp(), archived = false
    WHERE my_user() = ANY (participants($1)) AND id IN (
        SELECT DISTINCT ON (d.user_id) d.id FROM deliveries d JOIN sends s ON s.id = d.send_id
        WHERE d.version_id = $1 AND d.user_id <> my_user() ORDER BY d.user_id, s.created_at DESC);
$$;

-- Folds the case of letters beyond ASCII. `lower` knows only those of the database's locale, and C has none.
DO $$
DECLARE
    letters jsonb;
BEGIN
    -- The case folding of Unicode 14, as runs of code points: the first, the last, the step, and what to add.
    SELECT jsonb_object_agg(chr(code), chr(code + shift)) INTO letters
    FROM (VALUES
            (192,214,1,32), (216,222,1,32), (256,302,2,1), (308,310,2,1), (313,317,2,1), (321,327,2,1), (330,374,2,1),
            (376,376,1,-121), (377,381,2,1), (385,385,1,210), (386,388,2,1), (390,390,1,206), (391,391,1,1),
            (393,394,1,205), (395,395,1,1), (398,398,1,79), (399,399,1,202), (400,400,1,203), (401,401,1,1),
            (403,403,1,205), (404,404,1,207), (406,406,1,211), (407,407,1,209), (408,408,1,1), (412,412,1,211),
            (413,413,1,213), (415,415,1,214), (416,420,2,1), (422,422,1,218), (423,423,1,1), (425,425,1,218),
            (428,428,1,1), (430,430,1,218), (431,431,1,1), (433,434,1,217), (435,437,2,1), (439,439,1,219),
            (440,440,1,1), (444,444,1,1), (461,475,2,1), (478,494,2,1), (500,500,1,1), (502,502,1,-97), (503,503,1,-56),
            (504,542,2,1), (544,544,1,-130), (546,562,2,1), (570,570,1,10795), (571,571,1,1), (573,573,1,-163),
            (574,574,1,10792), (577,577,1,1), (579,579,1,-195), (580,580,1,69), (581,581,1,71), (582,590,2,1),
            (837,837,1,116), (880,882,2,1), (886,886,1,1), (895,895,1,116), (902,902,1,38), (904,906,1,37),
            (908,908,1,64), (910,911,1,63), (913,929,1,32), (931,939,1,32), (962,962,1,1), (975,975,1,8),
            (984,1006,2,1), (1015,1015,1,1), (1018,1018,1,1), (1021,1023,1,-130), (1024,1039,1,80), (1040,1071,1,32),
            (1120,1152,2,1), (1162,1214,2,1), (1216,1216,1,15), (1217,1229,2,1), (1232,1326,2,1), (1329,1366,1,48),
            (4256,4293,1,7264), (4295,4295,1,7264), (4301,4301,1,7264), (5112,5117,1,-8), (7296,7296,1,-6222),
            (7297,7297,1,-6221), (7298,7298,1,-6212), (7299,7300,1,-6210), (7301,7301,1,-6211), (7302,7302,1,-6204),
            (7303,7303,1,-6180), (7304,7304,1,35267), (7312,7354,1,-3008), (7357,7359,1,-3008), (7680,7828,2,1),
            (7838,7838,1,-7615), (7840,7934,2,1), (7944,7951,1,-8), (7960,7965,1,-8), (7976,7983,1,-8),
            (7992,7999,1,-8), (8008,8013,1,-8), (8025,8031,2,-8), (8040,8047,1,-8), (8072,8079,1,-8), (8088,8095,1,-8),
            (8104,8111,1,-8), (8120,8121,1,-8), (8122,8122,1,-74), (8124,8124,1,-9), (8136,8138,2,-86),
            (8140,8140,1,-9), (8152,8153,1,-8), (8154,8154,1,-100), (8168,8169,1,-8), (8170,8170,1,-112),
            (8172,8172,1,-7), (8184,8184,1,-128), (8186,8186,1,-126), (8188,8188,1,-9), (8498,8498,1,28),
            (8579,8579,1,1), (11264,11311,1,48), (11360,11360,1,1), (11362,11362,1,-10743), (11363,11363,1,-3814),
            (11364,11364,1,-10727), (11367,11371,2,1), (11373,11373,1,-10780), (11374,11374,1,-10749),
            (11375,11375,1,-10783), (11376,11376,1,-10782), (11378,11378,1,1), (11381,11381,1,1),
            (11390,11391,1,-10815), (11392,11490,2,1), (11499,11501,2,1), (11506,11506,1,1), (42560,42604,2,1),
            (42624,42650,2,1), (42786,42798,2,1), (42802,42862,2,1), (42873,42875,2,1), (42877,42877,1,-35332),
            (42878,42886,2,1), (42891,42891,1,1), (42893,42893,1,-42280), (42896,42898,2,1), (42902,42920,2,1),
            (42922,42922,1,-42308), (42923,42923,1,-42319), (42924,42924,1,-42315), (42925,42925,1,-42305),
            (42926,42926,1,-42308), (42928,42928,1,-42258), (42929,42929,1,-42282), (42930,42930,1,-42261),
            (42931,42931,1,928), (42932,42946,2,1), (42948,42948,1,-48), (42949,42949,1,-42307), (42950,42950,1,-35384),
            (42951,42953,2,1), (42960,42960,1,1), (42966,42968,2,1), (42997,42997,1,1), (43888,43967,1,-38864),
            (66560,66599,1,40), (66736,66771,1,40), (66928,66938,1,39), (66940,66954,1,39), (66956,66962,1,39),
            (66964,66965,1,39), (68736,68786,1,64), (71840,71871,1,32), (93760,93791,1,32), (125184,125217,1,34)
         ) runs (first, last, step, shift), generate_series(first, last, step) code;
    -- What one case cannot tell apart in the other: German's ß, Turkish's two i, and Greek's accents.
    letters := letters || '{"ß": "ss", "ẞ": "ss", "İ": "i", "ı": "i",
        "ά": "α", "έ": "ε", "ή": "η", "ί": "ι", "ό": "ο", "ύ": "υ", "ώ": "ω", "ΐ": "ϊ", "ΰ": "ϋ",
        "Ά": "α", "Έ": "ε", "Ή": "η", "Ί": "ι", "Ό": "ο", "Ύ": "υ", "Ώ": "ω"}';
    EXECUTE format($create$
        CREATE FUNCTION fold_letters(written text) RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $body$
        BEGIN
            RETURN (SELECT string_agg(coalesce(%L::jsonb ->> letter, letter), '')
                    FROM string_to_table(normalize(written, NFKC), NULL) letter);
        END $body$
    $create$, letters);
END $$;

-- What search looks in: the parts with their case folded. A capital divides them, which no folded term has.
CREATE OR REPLACE FUNCTION folded(parts text[]) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT string_agg(lower(CASE WHEN octet_length(part) = length(part) THEN part
                                     ELSE fold_letters(part) END COLLATE "C"), 'X')
        FROM unnest(parts) part);
UPDATE work_entries SET description = description WHERE octet_length(folded) <> length(folded);  -- folds it again
