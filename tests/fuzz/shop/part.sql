SELECT id FROM {{customer}} WHERE rep = {{user.data.rep}}
