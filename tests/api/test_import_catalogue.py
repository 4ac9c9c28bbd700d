"""Product tables and graphs, as people have them."""

import csv
import io
import json

from harness import run, segment

SHOP = """\
Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Option1 Name,Option1 Value,Variant SKU,\
Variant Price,Image Src,Status
mug,"Mug, large","<p>Holds
tea</p>",Acme,Kitchen,"Clay, Blue",true,Size,Small,MUG-S,9.50,https://shop.test/mug.jpg,active
mug,,,,,,,,Large,MUG-L,12.00,https://shop.test/mug2.jpg,
pan,Pan,<p>Fries</p>,Acme,Kitchen,Iron,true,Title,Default Title,PAN,30,,active
pot,Pot,<p>Grows</p>,Terra,Garden,Clay,true,Title,Default Title,,5,,active
hoe,Hoe,<p>Digs</p>,Terra,Garden,Iron,true,Title,Default Title,,8,,draft
urn,Urn,<p>Keeps</p>,Terra,Garden,Clay,FALSE,Title,Default Title,,80,,active
"""


def item(server, name):
    return server.get(f"/items/{segment(name)}")


def roles(report):
    return {column["name"]: column["read_as"] for column in report["columns"]}


def triples(text):
    return sorted(map(tuple, list(csv.reader(io.StringIO(text, newline="")))[1:]))


def test_a_shop_export(server):
    report = server.upload("items", SHOP)
    assert (report["rows"], report["added"], report["warnings"]) == (6, 5, [])
    mug = item(server, "mug")
    assert mug["attributes"] == {
        "title": "Mug, large", "body_html": "<p>Holds\ntea</p>", "vendor": "Acme",
        "type": "Kitchen", "tags": ["Clay", "Blue"], "size": ["Small", "Large"],
        "price": 9.5, "image": "https://shop.test/mug.jpg"}
    assert sorted(mug["aliases"]) == ["MUG-L", "MUG-S"]
    assert sorted(server.recommend()) == ["mug", "pan", "pot"]
    assert server.get("/admin/stats")["triples"] == 5 * 3 + 1 + 2  # a second tag, and two sizes


WOOCOMMERCE = """\
ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Regular price,Images,Parent,\
Attribute 1 name,Attribute 1 value(s),Attribute 1 visible
12,variation,cap-red,Cap - Red,0,visible,0,16,,cap,Color,Red,
11,variable,cap,Cap,1,visible,1,,"https://shop.test/a.jpg, https://shop.test/b.jpg",,\
Color,"Red, Blue",1
13,variation,cap-blue,Cap - Blue,1,visible,1,18,,cap,Color,Blue,
14,variable,,Belt,1,catalog,0,,,,Size,Long,1
15,"variation, virtual",belt-l,Belt - Long,1,visible,1,30,,id:14,Size,Long,
16,simple,gift,Gift,1,hidden,1,5,,,,,
17,variation,sock-s,Sock - Small,1,visible,1,3,,sock,Size,Small,
"""


def test_variations_become_aliases_of_their_product(server):
    report = server.upload("items", WOOCOMMERCE)
    assert (report["added"], report["skips"][0]["lines"]) == (3, [8])
    cap = item(server, "11")
    assert cap["attributes"] == {"title": "Cap", "in_stock": True, "price": 16,
                                 "image": "https://shop.test/a.jpg", "color": ["Red", "Blue"]}
    assert sorted(cap["aliases"]) == ["12", "13", "cap", "cap-blue", "cap-red"]
    assert item(server, "14")["attributes"]["size"] == ["Long"]
    server.upload("events", "user,sku\nann,belt-l\n")
    assert server.recommend("ann") == ["11"]


def test_a_parent_without_skus_makes_no_variants_unless_declared(server):
    file = "id,parent\n1,0.0\n2,1.0\n"
    assert server.upload("items", file, dry_run=True)["added"] == 2
    assert server.upload("items", file, columns="parent:parent")["added"] == 1
    assert item(server, "1")["aliases"] == ["2"]


def test_a_path_of_categories_brings_its_ancestors(server):
    server.upload("items", 'id,Categories\na,"Wear > Hats > Wool, Wear > Sale"\nb,Wear\nc,Toys\n')
    assert item(server, "a")["attributes"]["categories"] == \
        ["Wear > Hats > Wool", "Wear > Sale", "Wear", "Wear > Hats"]
    assert server.recommend(filter={"categories": "Wear"}) == ["a", "b"]


def test_a_table_from_a_database(server):
    server.upload("items", 'id,tags,is_new,deleted_at,isbn\n'
                           '1,"{a,""b c""}",t,,"=""007"""\n2,{},f,2024-03-21 10:00:00+00,=""\n')
    assert item(server, "1")["attributes"] == {"tags": ["a", "b c"], "is_new": True, "isbn": "007"}
    assert server.recommend() == ["1"]


def test_events_are_not_taken_for_items(server):
    file = "userId,movieId,tag\nann,1,dark\nbob,1,slow\n"
    assert "columns=1:ignore" in server.refused(400, "POST", "/admin/import/items", file)
    server.upload("items", file, columns="1:ignore")
    assert item(server, "1")["attributes"] == {"tag": ["dark", "slow"]}


def test_the_whole_of_a_long_column_decides_its_role(server):
    rows = "".join(f"i{n},{n if n >= 1000 else 'unknown'}\n" for n in range(3000))
    assert roles(server.upload("items", "item,depth\n" + rows, dry_run=True))["depth"] == "number"


def test_three_commands_give_explained_recommendations(serve, tmp_path):
    db = tmp_path / "shop.db"
    orders = "Email,Lineitem sku,Lineitem quantity\n" + "".join(
        f"{name}@shop.test,{sku},1\n"
        for name, sku in [("a", "MUG-S"), ("b", "MUG-L"), ("b", "PAN"), ("c", "PAN")])
    run("import", "items", "-", "--db", db, stdin=SHOP)
    assert "Warning" not in run("import", "events", "-", "--db", db, stdin=orders).stdout
    run("train", "--db", db)
    reply = serve(db=db).post("/recommend", {"user": "a@shop.test", "explain": True})
    reasons = {entry["item"]: entry["why"] for entry in reply["items"]}
    assert set(reasons) == {"pan", "pot"}
    assert "Mug, large" in reasons["pan"][0]["text"]


def test_what_columns_become(server):
    rows = [{"": n, "id": f"00{n}", "Name": f"Film {n}, The", "mood": "calm|dark" if n else "calm",
             "studio": "North, Inc.", "cast": str(["O'Hara", f"B, {n}"]), "serial": f"S{n}x",
             "zip": f"0{n % 2}123", "cost": f"${n}.50", "added": f"2024-03-2{n}",
             "silent": ["yes", "No"][n % 2], "site": "https://films.test/", "unused": "NULL"}
            for n in range(4)]
    assert roles(server.upload("items", rows)) == {
        "": "ignore", "id": "item", "Name": "label", "mood": "list", "studio": "relation",
        "cast": "list", "serial": "label", "zip": "relation", "cost": "number", "added": "time",
        "silent": "boolean", "site": "label", "unused": "ignore"}
    assert item(server, "001")["attributes"] == {
        "title": "Film 1, The", "mood": ["calm", "dark"], "studio": "North, Inc.",
        "cast": ["O'Hara", "B, 1"], "serial": "S1x", "zip": "01123", "cost": 1.5,
        "added": "2024-03-21T00:00:00Z", "silent": False, "site": "https://films.test/"}
    assert sorted(server.recommend(filter={"cost": {"lt": 2}})) == ["000", "001"]


def test_the_id_among_several_codes(server):
    for header, name in [("imdb_id,id,sku", "id"), ("artist_id,album_id,track_id", "track_id"),
                         ("sku,Handle,Product", "Handle"), ("shape,look,sku", "sku")]:
        report = server.upload("items", f"{header}\nColor,Size,Active\n", dry_run=True)
        assert (roles(report)[name], report["rows"]) == ("item", 1)
    assert "item=NAME" in server.refused(400, "POST", "/admin/import/items", "id,product_id\n1,2\n")


def test_an_option_overrides_a_role(server):
    file = "item,Vendor,places\na,Acme,\"Oslo, Rome\"\n"
    server.upload("items", file, columns="vendor:ignore,3:list=city")
    assert item(server, "a")["attributes"] == {"city": ["Oslo", "Rome"]}
    for columns, cause in [("vendor:edge", "the roles are"), ("maker:label", '"Vendor"'),
                           ("item:label", "item ids"), ("vendor:number", "line 2")]:
        assert cause in server.refused(400, "POST", "/admin/import/items", file, columns=columns)


def test_a_stray_word_among_numbers_is_kept_and_reported(server):
    report = server.upload("items", "item,price\na,1\nb,ask us\nc,3\n")
    assert "line 3" in report["warnings"][0]
    assert [item(server, name)["attributes"]["price"] for name in "abc"] == [1, "ask us", 3]


def test_a_stray_status_does_not_publish_the_drafts(server):
    report = server.upload("items", "item,status\na,active\nb,sold out\nc,draft\n")
    assert "line 3" in report["warnings"][0]
    assert sorted(server.recommend()) == ["a", "b"]


def test_numbers_under_the_name_of_a_date_are_times(server):
    server.upload("items", "item,created_at,released,depth\na,1711015200,1995,\u22122\n")
    assert item(server, "a")["attributes"] == \
        {"created_at": "2024-03-21T10:00:00Z", "released": 1995, "depth": -2}
    assert "time_format=excel" in \
        server.refused(400, "POST", "/admin/import/items", "item,added\na,45372\n")


def test_rows_of_one_item_may_lie_apart(server):
    server.upload("items", "item,tag\na,red\nb,red\na,big\nb,\na,red\n")
    assert item(server, "a")["attributes"] == {"tag": ["red", "big"]}
    assert item(server, "b")["attributes"] == {"tag": ["red"]}


def test_files_of_other_recommenders(server):
    server.upload("items", "item_id:token\tmovie_title:token_seq\tclass:token_seq\n"
                           "1\tThe Long Walk\tDrama Western\n")
    assert item(server, "1")["attributes"] == \
        {"title": "The Long Walk", "class": ["Drama", "Western"]}
    dat = "2::Été (1990)::Drama|War\n3::Rain, The::War\n4::Snow::War\n".encode("latin1")
    server.upload("items", dat, header=False, separator="::", encoding="latin1")
    assert item(server, "2")["attributes"] == {"title": "Été (1990)", "column_3": ["Drama", "War"]}


def test_json_lines_in_the_shape_of_the_api(server):
    records = [{"item": 1, "attributes": {"inStock": True, "cast": ["A", "B, C"]}},
               {"item": 2, "hidden": True, "aliases": ["two"], "attributes": {"year": 1999}}]
    server.upload("items", "\n".join(map(json.dumps, records)))
    assert item(server, "1")["attributes"] == records[0]["attributes"]
    assert {key: item(server, "2")[key] for key in records[1]} == {**records[1], "item": "2"}


def test_a_list_among_single_values_is_a_list(server):
    colors = ["red", ["red", "blue"], "blue, dark", "[unknown]", "red", "red", []]
    server.upload("items", json.dumps([{"id": n, "color": c} for n, c in enumerate(colors)]))
    assert [item(server, n)["attributes"]["color"] for n in range(6)] == colors[:6]
    assert server.recommend(filter={"color": "blue"}) == ["1"]


def test_json_numbers_that_become_text_are_spelled_as_typed(server):
    server.upload("items", '{"id": 1, "size": 9.3, "tags": [0.1]}')
    assert item(server, 1)["attributes"] == {"size": "9.3", "tags": ["0.1"]}


def test_an_html_entity_splits_no_list(server):
    server.upload("items", "id,Categories,Brand\na,Home &amp; Garden,Ben &amp; Co\n")
    assert item(server, "a")["attributes"] == \
        {"categories": ["Home &amp; Garden"], "brand": "Ben &amp; Co"}


def test_a_price_may_name_its_currency(server):
    server.upload("items", "id\tprice\tpaper\na\t15.00 USD\t500 GSM\nb\t9,50 EUR\t80 GSM\n")
    assert item(server, "a")["attributes"] == {"price": 15, "paper": "500 GSM"}
    assert server.recommend(filter={"price": {"lt": 10}}) == ["b"]


def test_replace_keeps_the_catalogue_equal_to_the_file(server):
    def catalogue(count, brand="Acme"):
        return "item,brand\n" + "".join(f"i{n},{brand}\n" for n in range(count))

    server.upload("items", catalogue(10))
    server.upload("items", catalogue(10, brand=""))
    assert item(server, "i0")["attributes"] == {"brand": "Acme"}
    assert server.upload("items", catalogue(9, brand=""), replace=True)["removed"] == 1
    assert item(server, "i0")["attributes"] == {} and item(server, "i9")["hidden"]
    assert "force" in server.refused(409, "POST", "/admin/import/items", catalogue(3), replace=True)
    server.upload("items", catalogue(3), replace=True, force=True)
    assert len(server.recommend()) == 3
    server.upload("items", catalogue(10), replace=True)
    assert len(server.recommend()) == 10


def test_files_that_hardly_share_ids_get_a_warning(server):
    server.upload("items", "item\na\nb\n")
    assert "hardly share ids" in server.upload("events", "user,item\nu,1\nu,2\n")["warnings"][0]
    assert "hardly share ids" in server.upload("triples", "head,rel,tail\nx,r,y\n")["warnings"][0]


def test_n_triples(server):
    server.upload("triples", '# a graph\n<urn:a> <urn:by> _:b1 .\n\n'
                             '<urn:a> <urn:name> "Caf\\u00e9 \\"A\\""@fr . # named\n'
                             '_:b1 <urn:born> "1950"^^<urn:year>.\n')
    assert triples(server.get("/admin/export/triples")) == [
        ("_:b1", "urn:born", "1950"), ("urn:a", "urn:by", "_:b1"),
        ("urn:a", "urn:name", 'Café "A"')]
    assert "line 2" in server.refused(400, "POST", "/admin/import/triples",
                                      "<a> <b> <c> .\n<a> <b> .\n")


def test_a_link_file_keeps_entities_and_items_apart(tmp_path):
    for number, links in enumerate(["2\t0\n3\t1\n", "entity_id,item_id\n0,2\n1,3\n"]):
        db, link = tmp_path / f"{number}.db", tmp_path / "links"
        link.write_text(links)
        run("import", "triples", "-", "--db", db, "--header=false", "--link", link,
            stdin="0 from 2\n1 from 2\n")
        assert triples(run("export", "triples", "--db", db).stdout) == \
            [("2", "from", "entity:2"), ("3", "from", "entity:2")]
