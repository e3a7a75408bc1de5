-- Inserts, an index, a scan, grouping, a join and an update, in memory.
create table t(id integer primary key, k integer, name text);
with recursive n(i) as (select 1 union all select i+1 from n where i<100000) insert into t select i, (i*7919)%10007, printf('name %d', (i*31)%5003) from n;
create index by_name on t(name, k);
select count(*), sum(k) from t where name like '%12%';
select name, count(*) c, avg(k) from t group by name order by c desc, name limit 3;
select count(*) from t a join t b on a.k=b.id where b.k%3=0;
update t set k=k+1 where id%5=0;
