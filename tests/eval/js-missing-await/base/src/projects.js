export function canDelete(user) {
  return user.roles.includes("owner");
}

export async function deleteProject(services, user, id) {
  if (!canDelete(user)) {
    return { status: 403 };
  }
  await services.projects.remove(id);
  return { status: 204 };
}
