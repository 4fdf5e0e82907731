package fuse

import "testing"

func TestAUnitOwnsItsUsualConfiguration(t *testing.T) {
	for unit, file := range map[string]string{
		"redis-server": "/etc/redis/redis.conf", "chronyd": "/etc/chrony.conf", "mariadb": "/etc/mysql/my.cnf",
		"php8.2-fpm": "/etc/php/8.2/fpm/pool.d/www.conf", "postgresql@15-main": "/etc/postgresql/15/main/pg_hba.conf",
	} {
		if !serverNamed(unit).owns(file) {
			t.Errorf("%s does not own %s", unit, file)
		}
	}
	for unit, file := range map[string]string{"php8.2-fpm": "/etc/php/8.3/fpm/php.ini", "d": "/etc/hosts", "shop-worker": "/etc/shop/app.ini"} {
		if serverNamed(unit).owns(file) {
			t.Errorf("%s owns %s", unit, file)
		}
	}
}
