//! Previews of users' messages.

pub fn preview(message: &str) -> String {
    message.lines().next().unwrap_or_default().to_owned()
}
