//! A scripted model behind the providers' wire formats.
