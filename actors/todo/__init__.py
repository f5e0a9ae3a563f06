"""The todo actor: the list, `plan`, `task_todo` and skills."""
