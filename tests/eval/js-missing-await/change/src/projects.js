export async function canDelete(directory, user) {
  const roles = await directory.rolesOf(user.id);
  return roles.includes("owner");
}

export async function deleteProject(services, user, id) {
  if (!canDelete(services.directory, user)) {
    return { status: 403 };
  }
  await services.projects.remove(id);
  return { status: 204 };
}
