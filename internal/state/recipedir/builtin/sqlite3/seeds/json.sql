SELECT json_set('{"a":[1,2.5]}','$.b',json_array(b,null))->>'$.a[0]',json_patch('{}','{"c":1}'),json_group_array(key) FROM t,json_tree('[1,{"k":true}]');
