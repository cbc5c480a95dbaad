# Stand-ins for the cmdlets that only Windows has, answering as hnstest's win-1.

function Get-NetIPAddress {
    [pscustomobject]@{ IPAddress = '192.168.0.13'; InterfaceIndex = 7; InterfaceAlias = 'vEthernet (Ethernet0)'; PrefixLength = 16 }
    [pscustomobject]@{ IPAddress = 'fe80::1%7'; InterfaceIndex = 7; InterfaceAlias = 'vEthernet (Ethernet0)'; PrefixLength = 64 }
}

# This one fails half way.
function Get-NetAdapter {
    [pscustomobject]@{ Name = 'Ethernet0'; InterfaceDescription = 'Adapter'; ifIndex = 4; MacAddress = '00-15-5D-00-00-01' }
    Write-Error 'Access is denied.'
}

function Get-NetRoute {
    [pscustomobject]@{ ifIndex = 7; DestinationPrefix = '0.0.0.0/0'; NextHop = '192.168.0.1' }
    [pscustomobject]@{ ifIndex = 7; DestinationPrefix = '192.168.0.0/16'; NextHop = '0.0.0.0' }
}

function Get-ItemProperty { [pscustomobject]@{ CurrentBuild = '20348'; UBR = 2849; FwPerfImprovementChange = 1 } }

function Get-CimInstance($Class) {
    if ($Class -eq 'Win32_Service') {
        [pscustomobject]@{ Name = 'app'; PathName = 'containerd.exe --config C:\app.toml' }
        [pscustomobject]@{ Name = 'containerd'; PathName = '"C:\Program Files\containerd\containerd.exe" --run-service' }
        return
    }
    [pscustomobject]@{ Name = 'app.exe'; CommandLine = 'app.exe kube-proxy.exe --source-vip=10.0.0.1' }
    [pscustomobject]@{ Name = 'flanneld.exe'; CommandLine = $null }
    [pscustomobject]@{ Name = 'kube-proxy.exe'; CommandLine = '"C:\k\kube-proxy.exe" --proxy-mode=kernelspace --network-name=flannel.4096 --source-vip=10.244.3.2' }
}

function Get-WinEvent {
    $time = [datetime]'2026-01-05T09:00:00Z'
    [pscustomobject]@{ RecordId = 2; TimeCreated = $time; Properties = @([pscustomobject]@{ Value = 'Imported images' }) }
    [pscustomobject]@{ RecordId = 1; TimeCreated = $time; Properties = @([pscustomobject]@{ Value = 'Starting rke2 agent' }) }
}
