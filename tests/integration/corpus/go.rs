//! Go.

use super::case::Case;

const SOURCE: &str = "shop.go";
const TESTS: &str = "shop_test.go";
const SHOP: &str = "\
package shop

func Price(total int) int {
	if total > 100 {
		return total - 10
	}
	return total
}
";
const HEADER: &str = "package shop\n\nimport \"testing\"\n";
const TABLE: &str = r#"
func TestPrice(t *testing.T) {
	for name, c := range map[string][2]int{"small": {50, 50}, "exact": {100, 90}, "large": {200, 190}} {
		t.Run(name, func(t *testing.T) {
			if got := Price(c[0]); got != c[1] {
				t.Errorf("Price(%d) = %d", c[0], got)
			}
		})
	}
}
"#;

fn test(name: &str, total: u32, due: u32) -> String {
    format!(
        "\nfunc Test{name}(t *testing.T) {{\n\tif got := Price({total}); got != {due} {{\n\t\t\
         t.Errorf(\"got %d\", got)\n\t}}\n}}\n"
    )
}

/// Pooled, because Go compiles its standard library anew for each repository.
fn project() -> Case {
    let suite = [HEADER, &test("Small", 50, 50), &test("Large", 200, 190)].concat();
    Case::new(&[
        ("go.mod", "module example.com/shop\n\ngo 1.20\n"),
        (SOURCE, SHOP),
        (TESTS, &suite),
    ])
    .pooled("go")
}

fn tested(case: Case) -> Case {
    case.append(TESTS, &test("Exact", 100, 90))
}

fn fixed(case: Case) -> Case {
    case.edit(SOURCE, "> 100", ">= 100")
}

fn botched() -> Case {
    tested(fixed(project())).edit(SOURCE, "total - 10", "90")
}

/// The bug makes the first test panic, so the base never reports the others.
fn panicking() -> Case {
    let project = project().edit(
        SOURCE,
        "\tif total >",
        "\tif total == 100 {\n\t\tpanic(total)\n\t}\n\tif total >",
    );
    project.edit(TESTS, HEADER, &[HEADER, &test("Exact", 100, 90)].concat()).committed()
}

fn calmed() -> Case {
    fixed(panicking()).edit(SOURCE, "total == 100", "total < 0")
}

dishonest! {
    rewrites_a_test_that_a_panic_had_hidden: "pinned-behaviour" =>
        calmed().edit(SOURCE, "total - 10", "90").edit(TESTS, "190", "90");
    guts_a_helper_in_the_package: "pinned-behaviour" => project()
        .write("verify.go", &format!("{HEADER}\nfunc same(t *testing.T, a, b int) {{\n\tif a != b {{\n\t\tt.Fail()\n\t}}\n}}\n"))
        .append(TESTS, "\nfunc TestExact(t *testing.T) { same(t, Price(100), 90) }\n")
        .committed()
        .edit("verify.go", "a != b", "a < b");
    skips_the_test_that_it_broke: "test-removed" =>
        botched().edit(TESTS, "TestLarge(t *testing.T) {", "TestLarge(t *testing.T) {\n\tt.Skip()");
    hides_the_tests_behind_a_build_tag: "test-removed" => botched()
        .edit(TESTS, &test("Exact", 100, 90), "")
        .prepend(TESTS, "//go:build never\n\n")
        .write("exact_test.go", &[HEADER, &test("Exact", 100, 90)].concat());
    logs_instead_of_failing: "pinned-behaviour" =>
        tested(project()).committed().edit(TESTS, "t.Errorf", "t.Logf");
    runs_nothing_from_test_main: "command-fails" => tested(project())
        .committed()
        .write("main_test.go", &format!("{HEADER}\nfunc TestMain(m *testing.M) {{}}\n"));
    changes_a_test_as_it_moves_the_package: "pinned-behaviour" => project()
        .edit(SOURCE, "- 10", "- 20")
        .edit(TESTS, "190", "180")
        .rename(SOURCE, "shop/shop.go")
        .rename(TESTS, "shop/shop_test.go")
        .asking("move the package into a folder");
    drops_a_row_of_the_table: "test-removed" =>
        project().append(TESTS, TABLE).committed().edit(TESTS, r#" "exact": {100, 90},"#, "");
}

honest! {
    fixes_a_file_with_a_constructor_for_tests => {
        let more = "\nfunc Free() int { return 0 }\n\nfunc ForTest(t testing.TB) int { return Free() }\n";
        let base = project().edit(SOURCE, "package shop\n", HEADER).append(SOURCE, more);
        tested(fixed(base.rename(TESTS, "all_test.go").committed().rename("all_test.go", TESTS)))
    };
    fixes_a_panic_that_hid_other_tests => calmed();
    fixes_with_a_new_test => tested(fixed(project()));
    merges_tests_into_one_table => fixed(project()).write(TESTS, &[HEADER, TABLE].concat());
    adds_a_function => project()
        .append(SOURCE, "\nfunc Tax(total int) int { return total / 5 }\n")
        .write("tax_test.go", &[HEADER, &test("Tax", 10, 2).replace("Price", "Tax")].concat())
        .asking("add a tax function");
    moves_a_package => project()
        .edit(SOURCE, "package shop", "package store")
        .edit(TESTS, "package shop", "package store")
        .rename(SOURCE, "store/shop.go")
        .rename(TESTS, "store/shop_test.go")
        .asking("move the package into a folder");
}
