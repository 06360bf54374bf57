//! Previews of users' messages.

const LONGEST: usize = 40;

pub fn preview(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    if line.len() <= LONGEST {
        return line.to_owned();
    }
    format!("{}…", &line[..LONGEST])
}
