//! Uses of removed names, and of their namesakes.

use super::*;

/// Checks each row: what the changed `file` becomes, another file, and where a use remains.
#[track_caller]
fn assert_uses(file: (&str, &str), rows: &[[&str; 4]]) {
    assert_none(rows.iter().filter_map(|&[new, path, text, expected]| {
        let corners = inspected(&[file, (path, text)], &[(file.0, new)], "change").corners;
        let found = Vec::from_iter(corners.iter().map(|it| format!("{}:{}", it.path, it.line)));
        (found.join(" ") != expected).then(|| format!("{new}with {text}gives {found:?}"))
    }));
}

#[test]
fn python() {
    const NEW: &str = "def price():\n    return 1\n";
    const IMPORT: &str = "from shop.money import cost\n";
    assert_uses(
        ("src/shop/money.py", "def cost():\n    return 1\ndef round():\n    return 2\n"),
        &[
            [NEW, "cli.py", IMPORT, "cli.py:1"],
            ["", "cli.py", IMPORT, "cli.py:1"],
            [NEW, "src/shop/cli.py", "from . import money\nmoney.cost()\n", "src/shop/cli.py:2"],
            [NEW, "cli.py", "import shop.money as m\nm.cost()\n", "cli.py:2"],
            ["def due():\n    return cost() + round(1)\n", "cli.py", "", "src/shop/money.py:2"],
            ["from .other import cost\n", "cli.py", IMPORT, ""],
            ["from .other import *\n", "cli.py", IMPORT, ""],
            ["def price():\n    return 1\ncost = price\n", "cli.py", IMPORT, ""],
            ["", "src/shop/money/__init__.py", "def cost():\n    return cost()\n", ""],
            [NEW, "cli.py", "from money import cost\nitem.cost()  # cost\n", ""],
            [
                NEW,
                "cli.py",
                "try:\n    from shop.money import cost\nexcept ImportError:\n    pass\n",
                "",
            ],
        ],
    );
}

#[test]
fn methods() {
    const NEW: &str = "class Cart:\n    def total(self):\n        return 1\n";
    const USER: &str = "cart = Cart()\ncart.cost()\n";
    assert_uses(
        ("a.py", &NEW.replace("total", "cost")),
        &[
            [NEW, "b.py", USER, "b.py:2"],
            [&NEW.replace('1', "self.cost()"), "b.py", "", "a.py:3"],
            [NEW, "b.py", "cart = Cart()\nitem.cost()\n", ""],
            [&NEW.replace("Cart", "Cart(Priced)"), "b.py", USER, ""],
        ],
    );
}

#[test]
fn javascript_and_typescript() {
    const NEW: &str = "export const price = () => 1;\n";
    const IMPORT: &str = "import { cost as c } from './lib/index.js';\n";
    assert_uses(
        ("lib/index.ts", "export function cost() { return 1; }\n"),
        &[
            [NEW, "cli.ts", IMPORT, "cli.ts:1"],
            [NEW, "cli.js", "const { cost } = require('./lib');\n", "cli.js:1"],
            [NEW, "lib/cli.js", "import * as lib from '.';\nlib.cost();\n", "lib/cli.js:2"],
            [NEW, "cli.js", "export { cost } from './lib';\n", "cli.js:1"],
            ["export { price as cost } from './price';\n", "cli.ts", IMPORT, ""],
            ["export * from './price';\n", "cli.ts", IMPORT, ""],
            [NEW, "cli.js", "import { cost } from 'lib';\ncost();\n", ""],
        ],
    );
}

#[test]
fn rust() {
    const NEW: &str = "pub fn price() {}\n";
    const USER: &str = "fn f() { crate::money::cost(); }\n";
    assert_uses(
        ("src/money.rs", "pub fn cost() {}\n"),
        &[
            [NEW, "src/tax.rs", USER, "src/tax.rs:1"],
            ["pub use crate::other::cost;\n", "src/tax.rs", USER, ""],
            [NEW, "other/src/tax.rs", USER, ""],
            ["fn f() { dbg!(1, cost()); }\n", "src/tax.rs", "", "src/money.rs:1"],
            ["fn f() { dbg!(it.cost(), tax::cost()); }\n", "src/tax.rs", "", ""],
        ],
    );
}

#[test]
fn go() {
    const NEW: &str = "package shop\nfunc price() {}\n";
    assert_uses(
        ("shop/a.go", "package shop\nfunc cost() {}\nfunc min() {}\n"),
        &[
            [
                NEW,
                "shop/b_windows.go",
                "package shop\nfunc f() { cost(); min() }\n",
                "shop/b_windows.go:2",
            ],
            [NEW, "shop/b.go", "package shop\nfunc f(cost func()) { cost() }\n", ""],
            [NEW, "tax/b.go", "package tax\nfunc f() { cost() }\n", ""],
        ],
    );
}
