# Prints a JUnit report of `tests` passing tests, a hundred to a class.
BEGIN {
    print "<testsuite name=\"shop\">"
    for (n = 0; n < tests; n++)
        printf "<testcase classname=\"shop.tests.Suite%d\" name=\"test_handles_case_%d\" time=\"0.001\"/>\n", n / 100, n
    print "</testsuite>"
}
