# Prints a JUnit report of 50,000 passing tests, in 500 classes.
BEGIN {
    print "<testsuite name=\"shop\">"
    for (n = 0; n < 50000; n++)
        printf "<testcase classname=\"shop.tests.Suite%d\" name=\"test_handles_case_%d\" time=\"0.001\"/>\n", n / 100, n
    print "</testsuite>"
}
