//! Review and atlas, from commits to a receipt. Knows nothing of GitHub.
